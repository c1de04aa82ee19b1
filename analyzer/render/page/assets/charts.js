// The charts. Each is drawn at the width that it has, so that its labels keep their size.

const SHAPES = {
  retained: "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  recoverable: "m-3.5-3.5h7v7h-7z",
  lost: "m-5-4h10l-5 9z",
  distortion: "m0-6 6 6-6 6-6-6z",
};
const SHARES = [0, 0.25, 0.5, 0.75, 1];
const FIRST_SLICES = 8;
const MOST_SLICES = 200;

const share = (value) => `${Math.round(value * 100)}%`;
const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
const label = (x, y, text, anchor = "middle", name) => svg("text", { x, y, "text-anchor": anchor, class: name }, text);
const tip = (text) => svg("title", {}, text);

/** Round ticks from 0 to `most` or just past it, about `steps` of them. */
function ticks(most, steps) {
  const rough = Math.max(most / steps, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, index) => index * step);
}

function canvas(figure, height, description) {
  const holder = figure.querySelector(".chart");
  const width = Math.max(holder.clientWidth, 240);
  const root = svg("svg", { viewBox: `0 0 ${width} ${height}`, height, role: "img", "aria-label": description });
  holder.replaceChildren(root);
  return { root, left: 48, right: width - 18 };
}

/** Draws a titled vertical axis with its grid, and gives its scale. */
function verticalAxis({ root, left, right }, top, bottom, values, format, title) {
  const y = scale(0, values.at(-1), bottom, top);
  root.append(label(0, top - 16, title, "start", "axis"));
  for (const value of values) {
    root.append(
      svg("line", { x1: left, x2: right, y1: y(value), y2: y(value), class: value ? "rule" : "base" }),
      label(left - 10, y(value) + 4, format(value), "end"),
    );
  }
  return y;
}

function savingsPlane(figure, points, description) {
  const chart = canvas(figure, 300, description);
  const { root, left, right } = chart;
  const low = points.some(({ tokens }) => tokens[1] > tokens[0]) ? -0.25 : 0;
  const y = verticalAxis(chart, 30, 254, SHARES, share, "Facts retained");
  const x = scale(low, 1, left + 8, right - 8);
  for (const value of low ? [low, ...SHARES] : SHARES) {
    root.append(label(x(value), 274, value < 0 ? `≤ ${share(value)}` : share(value)));
  }
  root.append(label((left + right) / 2, 296, "Tokens saved", "middle", "axis"));
  return { ...chart, y, x: ([before, after]) => x(Math.max(before ? 1 - after / before : low, low)) };
}

function drawScatter() {
  const points = report.results.filter((result) => sum(result.facts) || result.distortions);
  const { root, x, y } = savingsPlane($("#scatter"), points, "Tokens saved against facts retained, for each result");
  // Results on one spot share a point, which opens the worst of them.
  const spots = new Map();
  for (const result of points) {
    const [retained, recoverable, lost] = result.facts;
    const status = result.distortions ? "distortion" : lost ? "lost" : recoverable ? "recoverable" : "retained";
    const place = [x(result.tokens), y(retained / (sum(result.facts) || 1))];
    const key = `${status} ${place.map((at) => Math.round(at / 4))}`;
    if (spots.has(key)) spots.get(key).others += 1;
    else spots.set(key, { result, status, place, others: 0 });
  }
  for (const { result, status, place, others } of [...spots.values()].reverse()) {
    const text = `${report.tools[result.tool]}: ${saved(result.tokens)} saved; ${describe(result.facts)}`;
    const point = svg(
      "path",
      { d: `M${place}${SHAPES[status]}`, class: `point ${status}` },
      tip(others ? `${text}\nand ${count(others, "more result")} here` : text),
    );
    point.addEventListener("click", () => (location.hash = resultLink(result)));
    root.append(point);
  }
  const factless = report.results.length - points.length;
  $("#scatter figcaption p").textContent =
    `Choose a point to open it.${factless ? ` Not shown: ${count(factless, "result")} with no facts.` : ""}`;
}

function drawCompressors() {
  const rows = report.breakdowns.compressor;
  $("#compressors").hidden = !rows;
  if (!rows) return;
  // Highest first, so that labels which must make room keep the order of their points.
  const points = rows.filter((row) => sum(row.facts)).sort((a, b) => b.facts[0] / sum(b.facts) - a.facts[0] / sum(a.facts));
  const { root, x, y, left, right } = savingsPlane($("#compressors"), points, "Each compressor's savings and retention");
  const taken = [];
  for (const { name, facts, tokens } of points) {
    const [across, solid] = [x(tokens), y(facts[0] / sum(facts))];
    const reach = y((facts[0] + facts[1]) / sum(facts));
    let level = solid - 6;
    while (taken.some(([a, b]) => Math.abs(a - across) < 150 && Math.abs(b - level) < 15)) level += 15;
    taken.push([across, level]);
    const side = across > (left + right) / 2 ? -1 : 1;
    root.append(
      svg("path", { d: `M${across} ${solid}L${across + side * 19} ${level - 4}`, class: "base" }),
      svg("path", { d: `M${across} ${solid}V${reach}m-5 0h10`, class: "reach" }),
      svg("circle", { cx: across, cy: solid, r: 6, class: "retained" }, tip(`${saved(tokens)} saved; ${describe(facts)}`)),
      label(across + side * 22, level, shortened(name), side < 0 ? "end" : "start", "name"),
    );
  }
}

/** A column of verdicts, with the lost facts on top. */
function column(x, width, heights, y, text) {
  let reached = 0;
  const parts = heights.map((height, index) => {
    const bottom = y(reached);
    reached += height;
    const size = Math.max(bottom - y(reached), 1.5);
    return height > 0 && svg("rect", { x, width, y: bottom - size, height: size, class: VERDICTS[index] });
  });
  return svg("g", { class: width > 6 ? "column" : undefined }, tip(text), parts);
}

function drawRatios() {
  const rows = report.breakdowns.ratio ?? [];
  const said = rows.map((row) => `${row.name} kept: ${describe(row.facts)}`);
  const chart = canvas($("#ratio"), 324, said.join(". "));
  const { root, left, right } = chart;
  const y = verticalAxis(chart, 30, 254, SHARES, share, "Share of facts");
  const band = (right - left) / rows.length;
  const width = Math.min(band * 0.6, 64);
  rows.forEach(({ name, facts }, index) => {
    const middle = left + band * (index + 0.5);
    const narrow = band < 84;
    const short = name.replace(" to ", "–").replace("under ", "<").replace(" or more", "+").replace("%", "");
    root.append(
      column(middle - width / 2, width, facts.map((n) => n / sum(facts)), y, said[index]),
      label(middle, 274, narrow ? short : name, "middle", "name"),
      label(middle, 291, narrow ? compact(sum(facts)) : count(sum(facts), "fact")),
    );
  });
  root.append(label((left + right) / 2, 316, "Tokens kept (%)", "middle", "axis"));
}

function drawTurns() {
  const turns = report.turns[$("#turns-session").value]?.[1] ?? [];
  const chart = canvas($("#turns"), 350, `Tokens and facts in each of ${count(turns.length, "turn")}`);
  const { root, left, right } = chart;
  const tokens = ticks(largest(turns.map(([, before, after]) => Math.max(before, after))), 3);
  const high = verticalAxis(chart, 30, 160, tokens, compact, "Tokens");
  const low = verticalAxis(chart, 210, 304, ticks(largest(turns.map((turn) => sum(turn.slice(3)))), 2), compact, "New facts");
  const band = (right - left) / turns.length;
  const x = (index) => left + band * (index + 0.5);
  const line = (side) => turns.map((turn, index) => `${x(index)},${high(turn[side])}`);
  root.append(
    svg("polygon", { points: [...line(1), ...line(2).reverse()].join(" "), class: "gain" }),
    svg("polyline", { points: line(1).join(" "), class: "before" }),
    svg("polyline", { points: line(2).join(" "), class: "after" }),
    svg("path", { d: `M${right - 186} 10h20`, class: "before" }),
    label(right - 160, 14, "original", "start"),
    svg("path", { d: `M${right - 98} 10h20`, class: "after" }),
    label(right - 72, 14, "compressed", "start"),
  );
  const width = Math.max(Math.min(band * 0.7, 36), 1);
  const every = ticks(turns.length, Math.max((right - left) / 70, 2))[1];
  turns.forEach(([time, before, after, ...facts], index) => {
    const when = time ? `, ${new Date(time * 1000).toLocaleString()}` : "";
    const text = `Turn ${index + 1}${when}\n${number(before)} tokens before, ${number(after)} after\n${describe(facts)}`;
    if (sum(facts)) root.append(column(x(index) - width / 2, width, facts, low, text));
    if (band > 12) {
      for (const [value, name] of [[before, "dot"], [after, "dot sent"]]) {
        root.append(svg("circle", { cx: x(index), cy: high(value), r: 3, class: name }, tip(text)));
      }
    }
    if ((index + 1) % every === 0) root.append(label(x(index), 323, number(index + 1)));
  });
  root.append(label((left + right) / 2, 345, "Turn", "middle", "axis"));
}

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
  const row = ({ name, facts, tokens, filter, nested }) => {
    const target = key === "dimension" && DIMENSIONS.includes(name) ? name : filter;
    const title = target == null ? name : html("a", { href: link({ [key]: target }, {}) }, name);
    return html(
      "tr", {},
      html("th", { scope: "row", title: name, class: nested && "nested" }, title),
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
  for (const card of document.querySelectorAll("[data-slices]")) {
    card.hidden = !report.breakdowns[card.dataset.slices];
    if (!card.hidden) fill(card, sliceTable(card.dataset.slices));
  }
  if (report.breakdowns.compressor) fill($("#compressors .bars"), sliceTable("compressor"));
  const [before, after] = report.tokens;
  fill($("#tokens-bar"), stackedBar([before - after, Math.min(before, after)], ["gain", "sent"], `${saved(report.tokens)} saved`));
  fill($("#facts-bar"), stackedBar(report.facts));
}

function drawCharts() {
  drawCompressors();
  drawScatter();
  drawRatios();
  drawTurns();
}
