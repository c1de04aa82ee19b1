// Finds text as a reader would type it, however it is spaced, escaped or coloured.
// `find` follows the same rules, in records/text/presence.py.

const MOST_SLASHES = 8;
const SLASHES = String.raw`\\{1,${MOST_SLASHES}}`;
const COLOUR = String.raw`${SLASHES}(?:x1b|u001b)\[[\d;]*m`;
const BLANK = String.raw`(?:\s|${SLASHES}[nrt])`;
const QUOTE = `(?:(?:${SLASHES})?["'])?`;
const TYPED = /:?\s+|\\+(?:[nt]|x[0-9a-f]{2})?|[A-Za-z0-9]+|./g;

function spellings(typed) {
  if (/^\s/.test(typed)) return `${BLANK}+`;
  // The page writes any key and its value as `key: value`.
  if (/^:\s/.test(typed)) return `${QUOTE}${BLANK}*[:=]${BLANK}*${QUOTE}`;
  const [, slashes, letters] = typed.match(/^(\\*)(.*)/);
  if (slashes) {
    const literal = String.raw`\\{${slashes.length},${slashes.length * MOST_SLASHES}}${letters}`;
    return letters ? `(?:${literal}|\\${letters})` : literal;
  }
  if (/^[A-Za-z0-9]/.test(typed)) return typed;
  const unit = typed.charCodeAt(0).toString(16).padStart(4, "0");
  return `(?:${`"'/`.includes(typed) ? `(?:${SLASHES})?` : ""}\\u${unit}|${SLASHES}u${unit})`;
}

/** Undefined if nothing was typed. */
function searchPattern(query = "") {
  const parts = query.trim().match(TYPED);
  return parts ? new RegExp(parts.map(spellings).join(`(?:${COLOUR})*`), "gi") : undefined;
}

function holds(result, pattern) {
  result.searchable ??= [
    result.id, result.call, nameOf("tool", result), nameOf("session", result), result.about, result.arguments,
    sideText(result, "left"), sideText(result, "right"),
  ].join("\0");
  return result.searchable.search(pattern) >= 0;
}
