// Adds search, lighting and the stepper to a page that is whole without them. Names are only ever read as text.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const body = document.body, told = one("#told"), search = one("#search"), hint = told.textContent;
const hosts = all(".host"), chips = all(".chips li"), rows = all(".sheet > table > tbody > tr");

function index(elements, keysOf) {
  const found = new Map();
  for (const element of elements) {
    for (const key of keysOf(element)) found.get(key)?.push(element) ?? found.set(key, [element]);
  }
  return (key) => found.get(key) ?? [];
}

const groupsOf = (chip) => chip.dataset.groups.split(" ").filter(Boolean);
const partsOf = index(all("[data-i]"), (part) => [part.dataset.i]);
const membersOf = index(chips, groupsOf);
const tilesOf = index(all(".map a"), (tile) => [tile.hash.slice(1)]);
const hostsOf = (some) => new Set(some.map((chip) => chip.closest(".host")));

let lit = [];
let kept = null; // what a click or the search lit, which outlasts the pointer

function light({ chosen = [], places = hostsOf(chosen), words = hint }) {
  for (const element of lit) element.classList.remove("lit");
  lit = [...chosen.flatMap((chip) => partsOf(chip.dataset.i)), ...[...places].flatMap((host) => tilesOf(host.id))];
  for (const element of lit) element.classList.add("lit");
  told.textContent = words;
}

function showOnly(places) {
  for (const host of hosts) host.hidden = Boolean(places) && !places.has(host);
  for (const rack of all(".rack")) {
    const count = all(".host:not([hidden])", rack).length;
    rack.hidden = !count;
    rack.style.setProperty("--hosts", count);
  }
}

function keep(choice) {
  kept = choice;
  body.classList.toggle("pinned", Boolean(choice?.chosen.length));
  light(choice ?? {});
}

function choiceAt(element) {
  const link = element.closest("a[href^='#g']"), part = element.closest("[data-i]");
  if (link) {
    const chosen = membersOf(link.hash.slice(1)), members = new Set(chosen.map((chip) => chip.dataset.i));
    const words = `${link.textContent}: ${counted(members.size, "member")} on ${counted(hostsOf(chosen).size, "host")}`;
    return { chosen, words, link };
  }
  const chip = part && partsOf(part.dataset.i).find((other) => other.matches("li"));
  return chip && { chosen: [chip, ...groupsOf(chip).flatMap(membersOf)], words: `${chip.firstChild.textContent}: ${chip.title}` };
}

function find() {
  const wanted = search.value.trim().toLowerCase();
  const has = (text) => text.toLowerCase().includes(wanted);
  for (const row of rows) row.hidden = !has(row.textContent);
  if (!wanted) {
    showOnly(null);
    return keep(null);
  }
  const named = (anchor) => has(document.getElementById(anchor).cells[0].textContent);
  const chosen = chips.filter((chip) => has(chip.firstChild.textContent) || groupsOf(chip).some(named));
  const places = hostsOf(chosen);
  for (const host of hosts) {
    if (has(host.querySelector("h4").textContent) || has(host.closest(".rack").querySelector("bdi").textContent)) places.add(host);
  }
  showOnly(places);
  const count = new Set(chosen.map((chip) => chip.dataset.i)).size;
  const words = `Found ${count ? counted(count, "instance") + " and " : ""}${counted(places.size, "host")}`;
  keep({ chosen, places, words: places.size ? words : "No host or instance matches" });
}

function clear() {
  search.value = "";
  find();
}

function click(event) {
  const choice = choiceAt(event.target);
  if (choice?.link) {
    event.preventDefault();
    clear();
    if (body.matches(".large")) showOnly(hostsOf(choice.chosen));
    one("#hosts").scrollIntoView();
  }
  if (choice) keep(choice);
  else if (event.target.closest("a[href^='#h']:not(.tools a)")) clear();
  else if (kept && !event.target.closest(".tools, summary")) find();
}

// An instance in flight counts on both hosts, as it does for the planner. No stage shows the whole plan at once.
function showStage(stage) {
  const whole = stage === "", wave = Number(stage), touched = new Set();
  body.classList.toggle("staged", !whole);
  all(".waves > li").forEach((card, place) => card.classList.toggle("now", place + 1 === wave));
  for (const part of all("[data-comes], [data-goes]")) {
    const comes = Number(part.dataset.comes ?? -1), goes = Number(part.dataset.goes ?? Infinity);
    const replaced = part.matches(".replaced");
    part.hidden = !whole && (wave < comes || wave > goes || (wave === goes && replaced));
    part.classList.toggle("in", whole ? comes > 0 : wave === comes);
    part.classList.toggle("out", !replaced && (whole ? goes < Infinity : wave === goes));
    touched.add(part.closest(".host"));
  }
  if (body.matches(".large")) {
    const busy = hostsOf(all(".chips :is(.in, .out)"));
    showOnly(whole ? null : busy.size ? busy : touched);
  }
  for (const host of touched) {
    for (const figure of all(".use b", host)) {
      figure.dataset.whole ??= figure.textContent;
      const measure = "--" + figure.parentNode.className, share = (part) => Number(part.style.getPropertyValue(measure));
      const used = all(".bar i:not([hidden])", host).reduce((sum, part) => sum + share(part), 0);
      const bar = host.querySelector(".bar");
      figure.dataset.share ??= share(bar);
      bar.style.setProperty(measure, whole ? figure.dataset.share : used);
      figure.textContent = whole || !figure.dataset.whole.endsWith("%") ? figure.dataset.whole : `${Math.floor(used + 0.5)}%`;
    }
  }
}

function step(by) {
  const stage = one("#stage");
  stage.selectedIndex = (stage.selectedIndex + by + stage.length) % stage.length;
  showStage(stage.value);
}

search.addEventListener("input", find);
body.addEventListener("click", click);
body.addEventListener("mouseover", (event) => kept || light(choiceAt(event.target) ?? {}));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") clear();
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
one("#stage")?.addEventListener("change", () => step(0));
one("#back")?.addEventListener("click", () => step(-1));
one("#next")?.addEventListener("click", () => step(1));
body.classList.add("live");
