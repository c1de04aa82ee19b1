// What the page knows: the report's figures, and the texts of the results that it has room for.

const report = JSON.parse($("#overview").textContent);
const resultsById = new Map(report.results.map((result) => [result.id, result]));
const nameOf = (key, result) => report.names[key][result[key]];
const severalCompressors = report.names.compressor.length > 1;

for (const result of report.results) {
  result.facts = VERDICTS.map((_, verdict) => sum(result.dimensions.map((facts) => facts[verdict])));
}

let parsedDetails;
/** A result's side-by-side view, if the page holds it. Parsed on first use, so that the page opens quickly. */
function detailOf(result) {
  parsedDetails ??= new Map(Object.entries(JSON.parse($("#details").textContent)));
  return parsedDetails.get(result.id);
}

/** What is said of each finding, by its number: distortions, then facts as they stand in the original. */
function notesOf(result) {
  result.notes ??= new Map(Object.entries(detailOf(result)?.notes ?? {}).map(
    ([fact, [status, dimension, kind, reason, at, text, label, other, needed, use]]) =>
      [fact, { fact, status, dimension, kind, reason, at, text, label, other, needed, use }],
  ));
  return result.notes;
}

/** The gravest of these findings, if there is any. */
function worstNote(result, facts) {
  const notes = facts.map((fact) => notesOf(result).get(fact));
  const gravestFirst = ["distortion", "lost", "recoverable", "retained"];
  return gravestFirst.map((status) => notes.find((note) => note?.status === status)).find(Boolean);
}

/** One side of a result as plain text. `visit` is given each piece's offset, text, line number and finding. */
function sideText(result, side, visit) {
  let text = "";
  let number = 0;
  for (const block of detailOf(result)?.blocks ?? []) {
    for (const line of block[side]) {
      // No match may run across text that was left out.
      if (!Array.isArray(line)) text += "\0";
      else {
        if (line[0]) [number, text] = [line[0], `${text}\n`];
        for (const piece of line.slice(2)) {
          if (typeof piece === "number") continue;
          const [words, fact] = Array.isArray(piece) ? piece : [piece];
          visit?.({ start: text.length, words, number, fact: fact?.toString(), line });
          text += words;
        }
      }
    }
  }
  return text;
}

/** A command that works on the recording, for what the page has no room for. */
function commandBox(name, ...words) {
  const quoted = words.map((word) => (/^[\w-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`));
  const keep = report.kept ? "" : " (PATH is the recording, which --output keeps)";
  return [`${keep}: `, html("code", {}, [report.commands[name], ...quoted].join(" "))];
}
