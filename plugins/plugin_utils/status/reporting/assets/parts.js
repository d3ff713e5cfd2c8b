// The script adds search, details, lighting and the stepper to a page that is whole without them.
// Names are only ever read and written as text.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function index(elements, keysOf) {
  const found = new Map();
  for (const element of elements) {
    for (const key of keysOf(element)) found.get(key)?.push(element) ?? found.set(key, [element]);
  }
  return (key) => found.get(key) ?? [];
}

// An instance has a number, and on each host that it visits a chip and a block of the bar. The stepper hides some.
const hosts = all(".host"), racks = all(".rack"), chips = all(".chips li"), groups = all("#groups tbody tr");
const nameOf = (part) => part.querySelector("bdi").textContent;
const groupsOf = (chip) => chip.dataset.groups?.split(" ").map((id) => document.getElementById(id)) ?? [];
const hostsOf = (some) => new Set(some.map((chip) => chip.closest(".host")));
const present = (parts) => parts.filter((part) => !part.hidden);
const partsOf = index(all("[data-i]"), (part) => [part.dataset.i]);
const membersOf = index(chips, groupsOf);
const tilesOf = index(all(".map a"), (tile) => [tile.hash.slice(1)]);
const chipsOf = (number) => present(partsOf(number)).filter((part) => part.matches("li"));

// Such as "db: 3 members in 2 racks", after the number that marks its members if it is one of several.
function groupLine(group, mark, name = nameOf(group)) {
  const line = element("span", {}, name, `: ${group.querySelector(".spread").textContent}`);
  if (mark) {
    line.prepend(element("span", { className: "key" }, mark));
    line.dataset.mark = mark;
  }
  return line;
}

// What the details of a chip say, as pairs of a label and a value.
const linesOf = (chip) => chip.title.split("\n").map((line) => line.split(/: (.*)/s, 2));
