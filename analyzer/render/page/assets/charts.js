// The charts. Each point and column is a link to the results behind it.

const SHAPES = {
  retained: "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  recoverable: "m-3.5-3.5h7v7h-7z",
  lost: "m-5-4h10l-5 9z",
  distortion: "m0-6 6 6-6 6-6-6z",
};

/** Results that are closer than this share of both axes would hide each other, so they share a point. */
const CLOSEST = 0.05;

/** The scatter's points, each at the worst of its results. A result's `point` is the id of that one. */
function gatherPoints() {
  const points = [];
  for (const result of report.results.filter(({ facts, distortions }) => sum(facts) || distortions)) {
    const [before, after] = result.tokens;
    const [across, up] = [Math.max(1 - after / (before || 1), MOST_GROWTH), result.facts[0] / (sum(result.facts) || 1)];
    let point = points.find((each) => Math.abs(each.across - across) < CLOSEST && Math.abs(each.up - up) < CLOSEST);
    if (!point) points.push((point = { result, across, up, results: 0 }));
    point.results += 1;
    result.point = point.result.id;
  }
  return points;
}
const scatterPoints = gatherPoints();

function drawScatter() {
  const worst = scatterPoints.map(({ result }) => result);
  const { root, x, y } = savingsPlane($("#scatter"), worst, "Tokens saved against facts retained, for each result");
  const links = scatterPoints.map(({ result, up, results }) => {
    const [, recoverable, lost] = result.facts;
    const status = result.distortions ? "distortion" : lost ? "lost" : recoverable ? "recoverable" : "retained";
    const text = `${nameOf("tool", result)}: ${saved(result.tokens)} saved; ${describe(result.facts)}`;
    const [cx, cy] = [x(result.tokens), y(up)];
    const shape = svg("path", { d: `M${cx} ${cy}${SHAPES[status]}`, class: `point ${status}` });
    if (results === 1) return chartLink(link({ result: result.id }, {}), text, shape);
    const ring = svg("circle", { cx, cy, r: 7.5, class: "ring" });
    return chartLink(link({ point: result.id }, {}), `${count(results, "result")}. The worst is ${text}`, ring, shape);
  });
  root.append(...[...links].reverse());
  addArrowKeys(root, links);
  const factless = report.results.filter((result) => !result.point).length;
  $("#factless").textContent = factless ? `Not shown: ${count(factless, "result")} with no facts.` : "";
}

function drawCompressors() {
  const rows = report.breakdowns.compressor;
  $("#compressors").hidden = !rows;
  if (!rows) return;
  // Highest first, so that labels which must make room keep the order of their points.
  const points = rows.filter((row) => sum(row.facts)).sort((a, b) => b.facts[0] / sum(b.facts) - a.facts[0] / sum(a.facts));
  const { root, x, y, left, right } = savingsPlane($("#compressors"), points, "Each compressor's savings and retention");
  const taken = [];
  const links = points.map(({ name, facts, tokens, filter }) => {
    const [across, solid] = [x(tokens), y(facts[0] / sum(facts))];
    const reach = y((facts[0] + facts[1]) / sum(facts));
    let level = solid - 6;
    while (taken.some(([a, b]) => Math.abs(a - across) < 150 && Math.abs(b - level) < 15)) level += 15;
    taken.push([across, level]);
    const side = across > (left + right) / 2 ? -1 : 1;
    return chartLink(
      link({ compressor: filter }, {}),
      `${name}: ${saved(tokens)} saved; ${describe(facts)}`,
      svg("path", { d: `M${across} ${solid}L${across + side * 19} ${level - 4}`, class: "base" }),
      svg("path", { d: `M${across} ${solid}V${reach}m-5 0h10`, class: "reach" }),
      svg("circle", { cx: across, cy: solid, r: 6, class: "retained" }),
      label(across + side * 22, level, shortened(name), side < 0 ? "end" : "start", "name"),
    );
  });
  root.append(...links);
  addArrowKeys(root, links);
}

/** A column of verdicts, with the lost facts on top. */
function column(x, width, heights, y) {
  let reached = 0;
  const parts = heights.map((height, index) => {
    const bottom = y(reached);
    reached += height;
    const size = Math.max(bottom - y(reached), 1.5);
    return height > 0 && svg("rect", { x, width, y: bottom - size, height: size, class: VERDICTS[index] });
  });
  return svg("g", { class: width > 6 ? "column" : undefined }, parts);
}

function drawRatios() {
  const rows = report.breakdowns.ratio ?? [];
  const said = rows.map((row) => `${row.name} kept: ${describe(row.facts)}`);
  const chart = canvas($("#ratio"), 324, said.join(". "));
  const { root, left, right } = chart;
  const y = verticalAxis(chart, 30, 254, SHARES, share, "Share of facts");
  const band = (right - left) / rows.length;
  const width = Math.min(band * 0.6, 64);
  const links = rows.map(({ name, facts, filter }, index) => {
    const middle = left + band * (index + 0.5);
    const narrow = band < 84;
    const short = name.replace(" to ", "–").replace("under ", "<").replace(" or more", "+").replace("%", "");
    root.append(
      label(middle, 274, narrow ? short : name, "middle", "name"),
      label(middle, 291, narrow ? compact(sum(facts)) : count(sum(facts), "fact")),
    );
    const shares = facts.map((n) => n / sum(facts));
    return chartLink(link({ ratio: filter }, {}), said[index], column(middle - width / 2, width, shares, y));
  });
  root.append(...links);
  addArrowKeys(root, links);
  root.append(label((left + right) / 2, 316, "Tokens kept (%)", "middle", "axis"));
}

/** The upper half of the chart of turns: each request's tokens, before and after. */
function drawTokens(chart, turns, x) {
  const { root, left, right } = chart;
  const steps = ticks(largest(turns.flatMap(({ tokens }) => tokens)), 3);
  const y = verticalAxis(chart, 30, 160, steps, compact, "Tokens");
  const line = (side) => turns.map(({ tokens }, index) => `${x(index)},${y(tokens[side])}`);
  root.append(
    svg("polygon", { points: [...line(0), ...line(1).reverse()].join(" "), class: "gain" }),
    svg("polyline", { points: line(0).join(" "), class: "before" }),
    svg("polyline", { points: line(1).join(" "), class: "after" }),
    svg("path", { d: `M${right - 186} 10h20`, class: "before" }),
    label(right - 160, 14, "original", "start"),
    svg("path", { d: `M${right - 98} 10h20`, class: "after" }),
    label(right - 72, 14, "compressed", "start"),
  );
  if ((right - left) / turns.length <= 12) return;
  turns.forEach(({ tokens, text }, index) => {
    const dot = (side, name) => svg("circle", { cx: x(index), cy: y(tokens[side]), r: 3, class: name }, tip(text));
    root.append(dot(0, "dot"), dot(1, "dot sent"));
  });
}

function drawTurns() {
  // A request's tokens cover every tool, so a report on some tools leaves them out.
  const withTokens = !report.someTools;
  const turns = (report.turns[$("#turns-session").value]?.[1] ?? []).map(([turn, time, before, after, ...facts], index) => {
    const when = time ? `, ${new Date(time * 1000).toLocaleString()}` : "";
    const size = withTokens ? `\n${number(before)} tokens before, ${number(after)} after` : "";
    return { turn, tokens: [before, after], facts, text: `Turn ${index + 1}${when}${size}\n${describe(facts)}` };
  });
  const top = withTokens ? 210 : 30;
  const chart = canvas($("#turns"), top + 140, `Each of ${count(turns.length, "turn")}`);
  const { root, left, right } = chart;
  const band = (right - left) / turns.length;
  const x = (index) => left + band * (index + 0.5);
  if (withTokens) drawTokens(chart, turns, x);
  const y = verticalAxis(chart, top, top + 94, ticks(largest(turns.map(({ facts }) => sum(facts))), 2), compact, "New facts");
  const width = Math.max(Math.min(band * 0.7, 36), 1);
  const every = ticks(turns.length, Math.max((right - left) / 70, 2))[1];
  const links = turns.flatMap(({ turn, facts, text }, index) => {
    if ((index + 1) % every === 0) root.append(label(x(index), top + 113, number(index + 1)));
    if (!sum(facts)) return [];
    // A short column is too small to aim at, so its whole band is the link.
    const target = svg("rect", { x: x(index) - band / 2, y: top, width: band, height: 94, class: "target" });
    return chartLink(link({ turn }, {}), text, target, column(x(index) - width / 2, width, facts, y));
  });
  root.append(...links, label((left + right) / 2, top + 135, "Turn", "middle", "axis"));
  addArrowKeys(root, links);
}

function drawCharts() {
  drawCompressors();
  if (!$("#charts")) return;
  drawScatter();
  drawRatios();
  drawTurns();
}
