// What the charts share. Each is drawn at the width that it has, so that its labels keep their size.

const SHARES = [0, 0.25, 0.5, 0.75, 1];
/** A result that grew by more is drawn at this saving. */
const MOST_GROWTH = -0.25;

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
  const root = svg("svg", { viewBox: `0 0 ${width} ${height}`, height, role: "group", "aria-label": description });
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
  const low = points.some(({ tokens }) => tokens[1] > tokens[0]) ? MOST_GROWTH : 0;
  const y = verticalAxis(chart, 30, 254, SHARES, share, "Facts retained");
  const x = scale(low, 1, left + 8, right - 8);
  for (const value of low ? [low, ...SHARES] : SHARES) {
    root.append(label(x(value), 274, value < 0 ? `≤ ${share(value)}` : share(value)));
  }
  root.append(label((left + right) / 2, 296, "Tokens saved", "middle", "axis"));
  return { ...chart, y, x: ([before, after]) => x(Math.max(before ? 1 - after / before : low, low)) };
}

/** Part of a chart that leads somewhere. `text` is its tip and its name for a screen reader. */
const chartLink = (href, text, ...parts) => svg("a", { href, tabindex: -1, "aria-label": text }, tip(text), ...parts);

/** A chart is one stop for Tab, however many links it has. The arrow keys move between those. */
function addArrowKeys(root, links) {
  links[0]?.setAttribute("tabindex", 0);
  root.addEventListener("keydown", (event) => {
    const at = links.indexOf(event.target);
    const moves = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: -1 };
    if (at < 0 || event.altKey || event.metaKey || !(event.key in moves)) return;
    event.preventDefault();
    const next = links.at(moves[event.key] % links.length);
    event.target.setAttribute("tabindex", -1);
    next.setAttribute("tabindex", 0);
    next.focus();
  });
}
