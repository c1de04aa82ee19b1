// Small helpers. Users' text reaches the page only as text nodes.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => document.querySelectorAll(selector);
const VERDICTS = ["retained", "recoverable", "lost"];
const DIMENSIONS = ["numerics", "artifacts", "errors", "names", "text"];

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(node, ...children) {
  node.replaceChildren();
  return build(node, {}, children);
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const number = new Intl.NumberFormat("en").format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
const shortened = (name) => (name.length > 28 ? `${name.slice(0, 27)}…` : name);
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** As in analyzer/model/figures.py: only all is 100%, and only none is 0%. */
function percent(part, whole) {
  if (!whole) return "–";
  if (part === whole) return "100%";
  if (part === 0) return "0%";
  const share = (100 * part) / whole;
  if (share > 0 && share < 0.05) return "<0.1%";
  return `${(share < 100 ? Math.min(share, 99.9) : share).toFixed(1)}%`;
}
const saved = ([before, after]) => percent(before - after, before);
const describe = (facts) => facts.map((n, index) => `${number(n)} ${VERDICTS[index]}`).join(", ");

function stackedBar(parts, classes = VERDICTS, label = describe(parts)) {
  const bar = html("span", { class: "bar", role: "img", "aria-label": label, title: label });
  parts.forEach((part, index) => {
    if (part > 0) bar.appendChild(html("i", { class: classes[index] })).style.flexGrow = part;
  });
  return bar;
}
