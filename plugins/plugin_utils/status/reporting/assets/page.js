// Every event changes the search, the stage or the choice, and `render` shows all three, so none undoes another.

const MOST_HITS = 8;
const body = document.body, told = one("#told"), search = one("#search"), stepper = one("#stage");
const hint = told.textContent, rows = all(".sheet > table > tbody > tr"), isLarge = body.matches(".large");

let hits = null; // null with no search
let choice = {}; // a `chip`, a `group` or a `host`
let lit = [];
let putBack = []; // what was moved to the front, each with the element that followed it

// Lighting

function light(marksByChip, chosen) {
  for (const part of lit) {
    part.classList.remove("lit", "chosen");
    delete part.dataset.mark;
  }
  lit = [];
  for (const [chip, marks] of marksByChip) {
    const parts = [...partsOf(chip.dataset.i), ...tilesOf(chip.closest(".host").id)];
    for (const part of parts) {
      part.classList.add("lit");
      part.classList.toggle("chosen", part.dataset.i !== undefined && part.dataset.i === chosen?.dataset.i);
      if (marks.length) part.dataset.mark = marks.join(",");
    }
    lit.push(...parts);
  }
}

function lightUp({ chip, group }) {
  const some = group ? [group] : chip ? groupsOf(chip) : [];
  const found = hits && !chip && !group ? hits.filter((hit) => hit.kind === "instance").flatMap((hit) => hit.chips) : [];
  const marks = new Map([...found, ...(chip ? [chip] : [])].map((lone) => [lone, []]));
  const lines = some.map((each, place) => {
    const mark = some.length > 1 ? [String(place + 1)] : [];
    for (const member of present(membersOf(each))) marks.set(member, [...(marks.get(member) ?? []), ...mark]);
    return groupLine(each, ...mark);
  });
  light(marks, chip);
  tell(chip && chip === choice.chip ? [] : lines); // the details name an instance's groups themselves
}

function tell(lines) {
  const resting = restingWords(), said = [...resting, ...lines], className = choice.group ? "" : "passing";
  const rest = said.slice(1).map((line) => element("span", { className }, " · ", line));
  told.replaceChildren(said[0] ?? hint, ...rest);
  told.classList.toggle("idle", !(resting.length || choice.group));
}

function restingWords() {
  const wave = one(".waves > .now h3"), when = stepper?.value ? ` (${stepper.selectedOptions[0].text.toLowerCase()})` : "";
  if (hits) return [(hits.length ? summaryOf(hits) : "Nothing matches") + when];
  return wave ? [`${wave.firstChild.data.trim()}: ${wave.lastChild.textContent}`] : [];
}

// Which hosts show

function placesToShow() {
  if (hits) return new Set(hits.flatMap((hit) => hit.places));
  if (!isLarge) return null;
  if (choice.group) return hostsOf(present(membersOf(choice.group)));
  if (!stepper?.value) return null;
  const busy = hostsOf(all(".chips :is(.in, .out)"));
  return busy.size ? busy : hostsOf(all(".chips [data-course]"));
}

function showOnly(places) {
  const asked = choice.host ?? choice.chip?.closest(".host");
  for (const host of hosts) host.toggleAttribute("hidden", Boolean(places) && !places.has(host) && host !== asked);
  for (const rack of racks) {
    const count = all(".host:not([hidden])", rack).length;
    rack.hidden = !count;
    rack.style.setProperty("--hosts", count);
  }
}

function putFirst(host) {
  for (const [part, next] of putBack) part.parentNode.insertBefore(part, next);
  putBack = (host ? [host, host.closest(".rack")] : []).map((part) => [part, part.nextSibling]);
  for (const [part] of putBack) part.parentNode.prepend(part);
}

function render() {
  showOnly(placesToShow());
  showDetails(choice.chip);
  lightUp(choice);
  body.classList.toggle("pinned", lit.length > 0 && Boolean(choice.group || (hits && !choice.chip)));
}

// Search

const choiceOf = (hit) => ({ instance: { chip: hit?.chips[0] }, group: { group: hit?.part }, host: { host: hit?.part } })[hit?.kind] ?? {};

function listHits() {
  const button = (hit) => element("button", { onclick: () => goTo(choiceOf(hit), hit.places[0]) },
    element("bdi", {}, hit.name), " ", element("small", {}, hit.note));
  const listed = hits?.length > 1 ? hits.slice(0, MOST_HITS) : [];
  one("#hits").replaceChildren(...listed.map((hit) => element("li", {}, button(hit))));
}

function find() {
  const typed = search.value.trim();
  putFirst(null);
  const markHits = (found) => hits?.forEach((hit) => hit.chips.forEach((chip) => chip.classList.toggle("found", found)));
  markHits(false);
  hits = typed ? hitsFor(typed) : null;
  markHits(true);
  const meant = hits && meantBy(hits);
  putFirst(meant?.places[0]);
  for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(typed.toLowerCase());
  body.classList.toggle("searching", Boolean(hits));
  listHits();
  return choiceOf(meant);
}

function clear() {
  search.value = "";
  choice = find();
}

function goTo(wanted, place = wanted.host) {
  choice = wanted;
  render();
  const first = wanted.chip ?? (wanted.group && present(membersOf(wanted.group))[0]);
  const target = first?.firstChild ?? place ?? one("#hosts");
  if (!first) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  (wanted.group ? one("#hosts") : target.closest(".host") ?? target).scrollIntoView({ block: wanted.group ? "start" : "nearest" });
  (wanted.chip ? details : target).scrollIntoView({ block: "nearest" });
}

// The stepper. An instance in flight counts on both hosts, as it does for the planner.

const valueAt = (pairs, stage) => JSON.parse(pairs).findLast(([from]) => from <= stage)[1];

function showStage() {
  const whole = stepper.value === "", wave = Number(stepper.value);
  body.classList.toggle("staged", !whole);
  all(".waves > li").forEach((card, place) => card.classList.toggle("now", place + 1 === wave));
  for (const part of all("[data-course]")) {
    const [comes, leaves] = part.dataset.course.split("-").map(Number), goes = leaves || Infinity;
    const replaced = part.matches(".replaced");
    part.hidden = whole ? replaced : wave < comes || wave > goes || (wave === goes && replaced);
    part.classList.toggle("in", comes > 0 && (whole || wave === comes));
    part.classList.toggle("out", !replaced && (whole ? goes < Infinity : wave === goes));
  }
  for (const figure of all("[data-stages]")) {
    figure.dataset.whole ??= figure.textContent;
    figure.textContent = whole ? figure.dataset.whole : valueAt(figure.dataset.stages, wave);
  }
  for (const bar of all("[data-styles]")) bar.style.cssText = valueAt(bar.dataset.styles, wave);
}

function step(by) {
  stepper.selectedIndex = (stepper.selectedIndex + by + stepper.length) % stepper.length;
  showStage();
  const meant = find();
  if (choice.chip?.hidden) choice = { chip: chipsOf(choice.chip.dataset.i)[0] };
  if (!(choice.chip || choice.group)) choice = meant;
  render();
}

// Events

function choiceAt(target) {
  const link = target.closest("a[href^='#']"), part = target.closest("[data-i]");
  if (part) return { chip: chipsOf(part.dataset.i).find((chip) => chip.closest(".host") === part.closest(".host")) };
  const linked = link && document.getElementById(link.hash.slice(1));
  if (link?.dataset.instance) return { chip: chipsOf(link.dataset.instance)[0], host: linked };
  return linked?.matches(".host") ? { host: linked } : linked?.matches("tr") ? { group: linked } : null;
}

function closeDetails() {
  const chip = choice.chip, hadFocus = details.contains(document.activeElement);
  choice = { host: chip.closest(".host") };
  render();
  if (hadFocus) chip.firstChild.focus();
}

function click(event) {
  const target = event.target, wanted = choiceAt(target);
  if (target.closest(".close") || (wanted?.chip && wanted.chip === choice.chip && !target.closest("a"))) {
    closeDetails();
  } else if (wanted && target.closest("a")) {
    if (!wanted.host || wanted.chip) event.preventDefault(); // a host becomes the page's :target
    clear();
    goTo(wanted);
  } else if (wanted) {
    choice = wanted;
    render();
    details.scrollIntoView({ block: "nearest" });
  } else if (choice.group && !target.closest(".tools, #hits, summary")) {
    choice = {};
    render();
  }
}

function press(event) {
  if (event.key === "Escape" && choice.chip && event.target !== search) {
    closeDetails();
  } else if (event.key === "Escape") {
    const focused = document.activeElement;
    clear();
    render();
    focused.focus(); // moving its host back took the focus away
  } else if (event.key === "Enter" && event.target === search && hits?.length) {
    event.preventDefault();
    goTo(choiceOf(hits[0]), hits[0].places[0]);
  } else if (event.key === "/" && event.target !== search && !(event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    search.select();
    search.focus();
  }
}

function preview(event) {
  if (!(hits || choice.chip || choice.group)) lightUp(choiceAt(event.target) ?? {});
}

// A page that a dead timer left behind must not pass for the present.
function showAge() {
  const drawn = one("#drawn"), minutes = Math.floor((Date.now() - Date.parse(drawn.dateTime)) / 60000);
  const units = [[1440, "day"], [60, "hour"], [1, "minute"]], [size, unit] = units.find(([some]) => minutes >= some) ?? [];
  drawn.nextSibling?.remove();
  if (unit) drawn.after(`, ${counted(Math.floor(minutes / size), unit)} ago`);
}

search.addEventListener("input", () => {
  choice = find();
  render();
  if (hits) one("#hosts").scrollIntoView();
  if (choice.chip) details.scrollIntoView({ block: "nearest" });
});
body.addEventListener("click", click);
body.addEventListener("mouseover", preview);
body.addEventListener("focusin", preview);
document.addEventListener("keydown", press);
stepper?.addEventListener("change", () => step(0));
one("#back")?.addEventListener("click", () => step(-1));
one("#next")?.addEventListener("click", () => step(1));
for (const chip of chips) chip.firstChild.setAttribute("aria-expanded", false);
if (stepper) showStage();
tell([]);
showAge();
setInterval(showAge, 60000);
body.classList.add("live");
