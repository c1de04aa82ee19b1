// The two texts of the open result, side by side, with each fact and each match of the search marked in place.

const texts = $("#texts");

function pieceNode(piece, notes) {
  // A gap is drawn by the styles, so that it is never copied with the text.
  if (typeof piece === "number") return html("span", { class: "gap", "data-gap": " ".repeat(piece) });
  if (!Array.isArray(piece)) return piece;
  const { status, reason, kind } = notes.get(String(piece[1]));
  return html("mark", { class: status, "data-fact": piece[1], title: `${status}: ${reason || kind}` }, piece[0]);
}

function lineNode(line, notes) {
  if (!Array.isArray(line)) return html("div", { class: "fold" }, line.fold);
  const [lineNumber, offset, ...pieces] = line;
  const text = html("span", {}, pieces.map((piece) => pieceNode(piece, notes)));
  return html("div", { class: "line", "data-number": lineNumber || "", "data-offset": offset }, text);
}

function blockNode({ kind, left, right }, notes) {
  const side = (name, lines) =>
    html("div", { class: `side ${name}${lines.length ? "" : " empty"}` }, html("div", {}, lines.map((line) => lineNode(line, notes))));
  return html("div", { class: `block ${kind}` }, side("left", left), side("right", right));
}

function drawTexts(result) {
  const blocks = detailOf(result)?.blocks;
  const heads = html("div", { class: "heads" }, html("b", {}, "Original"), html("b", {}, "Compressed"));
  fill(texts, blocks && html("div", { id: "sheet" }, heads, blocks.map((block) => blockNode(block, notesOf(result)))));
  texts.scrollTo(0, 0);
}

/** The text nodes of one side, each with its offset in `sideText`. */
function textNodes(result, side) {
  const starts = [];
  const text = sideText(result, side, ({ start }) => starts.push(start));
  const pieces = [...texts.querySelectorAll(`.${side} .line > span`)].flatMap((line) => [...line.childNodes]);
  const nodes = pieces.map((piece) => (piece instanceof Text ? piece : piece.firstChild)).filter(Boolean);
  return { text, nodes, starts };
}

/** Marks each match, and gives the nodes of each. */
function markMatches(result, side, pattern) {
  const { text, nodes, starts } = textNodes(result, side);
  let at = nodes.length - 1;
  // Last first, so that cutting a node leaves the offsets before the cut as they were.
  const marked = [...text.matchAll(pattern)].reverse().map(({ index: start, 0: { length } }) => {
    const parts = [];
    for (; at >= 0; at--) {
      const [from, to] = [Math.max(start - starts[at], 0), Math.min(start + length - starts[at], nodes[at].length)];
      if (from < to) {
        const range = new Range();
        range.setStart(nodes[at], from);
        range.setEnd(nodes[at], to);
        parts.unshift(html("span", { class: "match" }));
        range.surroundContents(parts[0]);
      }
      if (starts[at] <= start) break;
    }
    return parts;
  });
  return marked.reverse().filter((parts) => parts.length);
}

/** With wrapping off, one scroll bar moves both sides, so that their columns stay lined up. */
function fitWidth() {
  texts.classList.toggle("unwrapped", !$("#wrap").checked);
  texts.scrollLeft = 0;
  texts.style.setProperty("--shift", "0px");
  const lines = $("#wrap").checked ? [] : [...texts.querySelectorAll(".line > span")];
  texts.style.setProperty("--hidden", `${largest(lines.map((line) => line.scrollWidth - line.clientWidth))}px`);
}

const shiftLines = () => texts.style.setProperty("--shift", `${texts.scrollLeft}px`);

function bringIntoView(node) {
  const [place, frame] = [node.getClientRects()[0], texts.getBoundingClientRect()];
  texts.scrollTop += place.top - frame.top - frame.height / 2 + Math.min(place.height, frame.height) / 2;
  const line = node.closest(".line").firstChild.getBoundingClientRect();
  if (place.left < line.left || place.right > line.right) texts.scrollLeft += place.left - line.left - line.width / 4;
  shiftLines();
}
