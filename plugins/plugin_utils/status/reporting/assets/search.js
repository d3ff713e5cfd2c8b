// A hit has a kind, a name, a note, and the chips and hosts to show for it.

const EXACT = 0, STARTS = 1, CONTAINS = 2, NONE = 3;

function rankOf(wanted, ...names) {
  const ranks = names.map((name) => name.toLowerCase())
    .map((name) => name === wanted ? EXACT : name.startsWith(wanted) ? STARTS : name.includes(wanted) ? CONTAINS : NONE);
  return Math.min(NONE, ...ranks);
}

function instanceHits(rank) {
  const hits = new Map();
  for (const chip of present(chips)) {
    const found = hits.has(chip.dataset.i) ? NONE : rank(chip);
    if (found === NONE) continue;
    const some = chipsOf(chip.dataset.i), places = [...hostsOf(some)], note = `on ${places.map(nameOf).join(" and ")}`;
    hits.set(chip.dataset.i, { kind: "instance", rank: found, name: nameOf(chip), note, chips: some, places });
  }
  return [...hits.values()];
}

function hitsAmong(parts, kind, wanted, contentOf) {
  return parts.flatMap((part) => {
    const rank = rankOf(wanted, nameOf(part), part.dataset.short ?? "");
    return rank === NONE ? [] : { kind, rank, name: nameOf(part), note: kind, part, chips: [], ...contentOf(part) };
  });
}

// Best first. If no name matches, the details are searched, which finds an address, a state or a pool.
function hitsFor(typed) {
  const wanted = typed.toLowerCase();
  const membersIn = (group) => present(membersOf(group));
  const byName = [
    ...instanceHits((chip) => rankOf(wanted, nameOf(chip))),
    ...hitsAmong(hosts, "host", wanted, (host) => ({ places: [host] })),
    ...hitsAmong(groups, "group", wanted, (group) => ({ chips: membersIn(group), places: [...hostsOf(membersIn(group))] })),
    ...hitsAmong(racks, "rack", wanted, (rack) => ({ places: all(".host", rack) })),
  ];
  const hits = byName.length ? byName : instanceHits((chip) => rankInDetails(wanted, chip));
  return hits.sort((a, b) => a.rank - b.rank || (b.name === typed) - (a.name === typed) || a.name.length - b.name.length);
}

// Only a whole address names one instance; many share a state.
function rankInDetails(wanted, chip) {
  if (!chip.title.toLowerCase().includes(wanted)) return NONE;
  const lines = linesOf(chip);
  if (lines.some(([label, value]) => label === "Addresses" && value.split(", ").includes(wanted))) return EXACT;
  return Math.max(STARTS, rankOf(wanted, ...lines.map(([, value]) => value)));
}

// The hit that the search plainly means, if there is one.
const meantBy = (hits) => hits.length === 1 || hits[0]?.rank === EXACT ? hits[0] : null;

function summaryOf(hits) {
  const counts = ["instance", "host", "group", "rack"].map((kind) => [hits.filter((hit) => hit.kind === kind).length, kind]);
  return `Found ${counts.filter(([count]) => count).map((count) => counted(...count)).join(", ")}`;
}
