// The tables of where facts went, and the two bars at the top.

const FIRST_SLICES = 10;
const MOST_SLICES = 200;
const SLICE_TITLES = {
  compressor: "Compressor",
  dimension: "By dimension",
  transform: "By transform",
  kind: "By kind of content",
  tool: "By tool",
  session: "By conversation",
};

function sliceTable(key) {
  const rows = report.breakdowns[key];
  const saves = rows[0].tokens;
  const row = ({ name, facts, tokens, filter, nested }, index) => {
    // A kind of fact leads to the dimension that it stands under.
    const whole = nested ? rows.slice(0, index).findLast((each) => !each.nested).name : name;
    const target = key === "dimension" && DIMENSIONS.includes(whole) ? whole : filter;
    const title = target == null ? name : html("a", { href: link({ [key]: target }, {}) }, name);
    return html(
      "tr", {},
      html("th", { scope: "row", class: nested && "nested" }, title),
      html("td", { class: "stack" }, stackedBar(facts)),
      html("td", {}, number(sum(facts))),
      html("td", { class: facts[2] ? "lost" : "none" }, percent(facts[2], sum(facts))),
      saves && html("td", {}, saved(tokens)),
    );
  };
  const heads = ["Facts", "Lost", saves && "Saved"].map((name) => name && html("th", {}, name));
  const body = html("tbody", {}, rows.slice(0, FIRST_SLICES).map(row));
  const title = html("th", {}, html("h3", {}, SLICE_TITLES[key]));
  const table = html("table", {}, html("thead", {}, html("tr", {}, title, html("td", { class: "stack" }), heads)), body);
  if (rows.length <= FIRST_SLICES) return [table];
  const more = html("button", {}, rows.length > MOST_SLICES ? `Show the worst ${MOST_SLICES} of ${number(rows.length)}` : `Show all ${rows.length}`);
  more.addEventListener("click", () => {
    fill(body, rows.slice(0, MOST_SLICES).map(row));
    more.remove();
  });
  return [table, more];
}

function drawSlices() {
  for (const card of $$("[data-slices]")) {
    card.hidden = !report.breakdowns[card.dataset.slices];
    if (!card.hidden) fill(card, sliceTable(card.dataset.slices));
  }
  if (report.breakdowns.compressor) fill($("#compressors .bars"), sliceTable("compressor"));
}

function drawTotals() {
  const [before, after] = report.tokens;
  fill($("#tokens-bar"), stackedBar([before - after, Math.min(before, after)], ["gain", "sent"], `${saved(report.tokens)} saved`));
  fill($("#facts-bar"), stackedBar(report.facts));
}

/** On a narrow screen a table of figures becomes a list, so each cell needs its column's name. */
function labelCells() {
  for (const table of $$("table.numbers:has(thead)")) {
    const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    for (const cell of table.querySelectorAll("tbody td")) cell.dataset.label = names[cell.cellIndex] ?? "";
  }
}
