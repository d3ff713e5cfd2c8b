// The details of one instance, in the list of its host and right after its chip.

const details = element("li", { id: "details" });

function groupLines(chip) {
  const some = groupsOf(chip);
  return some.map((group, place) => {
    const link = element("a", { href: `#${group.id}` }, nameOf(group));
    const line = groupLine(group, some.length > 1 ? String(place + 1) : "", link);
    return element("div", {}, line, element("p", { className: "quiet" }, group.cells[1].textContent));
  });
}

// With no chip, it closes them.
function showDetails(chip) {
  details.previousElementSibling?.firstChild.setAttribute("aria-expanded", false);
  details.remove();
  if (!chip) return;
  const rows = linesOf(chip).flatMap(([label, value]) => [
    element("dt", {}, label),
    element("dd", { className: label === "Finding" ? "broken" : "" }, ...(label === "Groups" ? groupLines(chip) : [value])),
  ]);
  const where = element("span", { className: "quiet" }, "on ", element("bdi", {}, nameOf(chip.closest(".host"))));
  details.replaceChildren(
    element("button", { className: "close", ariaLabel: "Close the details" }, "×"),
    element("h5", {}, element("bdi", {}, nameOf(chip)), " ", where),
    element("dl", {}, ...rows),
  );
  chip.after(details);
  chip.firstChild.setAttribute("aria-expanded", true);
}
