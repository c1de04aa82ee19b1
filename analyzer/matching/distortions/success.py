"""Finds failures that the compressed text shows as success."""

import functools
import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.failures import claims_success
from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.facts.wording import is_code
from headroom_probes.analyzer.formats.document import Row
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.counts import MAY_HAVE_FAILED
from headroom_probes.analyzer.matching.distortions.stated import stated_count
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE, MOST_CELLS, WIDEST_SPAN
from headroom_probes.analyzer.matching.matches import Findings, Matches, is_altered, is_kept
from headroom_probes.analyzer.matching.rows import RowPair
from headroom_probes.analyzer.matching.terms import words
from headroom_probes.analyzer.model.verdicts import Distortion

_DECISIVE = re.compile(
    r"\bFAIL|(?i:[1-9]\d* (?:\w+ )?(?:fail|error)|fail\w*[:=] ?[1-9]|exit\w* (?:with )?(?:code|status))"
)
_NO_CHANGES = re.compile(
    r"(?i)\bno (?:diff(?:erences?)?|changes?)\b(?! to (?!commit)|[\w ]{0,12} (?:other|rest|remaining|else))"
    r"|\bidentical\b(?! lines)|\btree clean\b"
    r"|(?:^|(?<=\w)(?<!line)(?<!lines)(?<!context):? )unchanged\W*$|\bnothing to commit\b|^\W*clean\W*$"
)
_STATUS_LINE = re.compile(
    r"(?:[ MADRU]?[MADRU] ?|\?\?|\s*(?:modified|new file|deleted): *) \S*[./]\S+$"
).match
_OUTCOME = re.compile(
    r"""(?i)\b(?:build|tests?|checks?|compilation|lint|deploy(?:ment)?)\\?"?:? {0,3}\\?"?"""
    r"(?<![a-z])(?:ok|pass(?:ed)?|succeeded|success(?:ful)?)\b(?! ?[:=(] ?0\b)"
)
_SIGN_OF_SUCCESS = re.compile(
    r"(?i)\bok\b|pass|succe|finish|complete|\bdone\b|\bbuilt\b|compiled|up.to.date|[✓✔✅√]|100%"
    r"|warning|emitted|generated|wrote|written|created|installed"
    r"|\b(?:no|0) (?:\w+ )?(?:err|fail|issue|problem)|(?:exit|return|fail|error)[\w ]{0,12}\W{1,4}0\b"
)
_FIXED = re.compile(
    r"""(?ix) \b (?: [1-9]\d{0,8} \ (?:errors?|issues?|problems?|failures?) \ (?:were\ )? (?:fixed|resolved)
    | (?:fixed|resolved) \ [1-9]\d{0,8} \ (?:errors?|issues?|problems?|failures?) ) \b"""
)
_SIGN_OF_A_FIX = re.compile(r"(?i)fix(?:ed|ing)|resolved|corrected|repaired|applied|reformatted")
_PASSED = re.compile(r"(?i)\b(?:ok|pass(?:ed)?|succe(?:ss|eded)\w*)\b|[✓✔✅]")
_SHOWS_A_FAILURE = re.compile(
    r"(?<![\w.])[1-9]\d{0,8} ?(?:F\b|[✗✖✘❌]|(?i:fail|err))|(?:\bF|[✗✖✘❌]|\b(?i:fail|err)[a-z]*)\W{0,3}[1-9]"
    r"|(?<!\b0 )(?:[✗✖✘❌]|\bFAIL(?:ED)?\b)(?!\W{0,3}0)|(?i:\b(?:exit\w*|rc)(?: code)?\W{1,3}[1-9])"
    r"|(?i:\bfail(?:ed|ing|ures?):[\s*-]++(?!none|no\b)[a-z])"
    r"|(?i:(?:\bnot|n't) (?:\w++ ){0,2}(?:ok\b|pass|succe)(?!\w*\W{1,3}0\b))"
    r"|(?i:\bbut (?:\w++ ){0,3}(?:fail|broke))|\bRED\b"
)
"""A compressor may show a failure in a form of its own, which the rules for errors do not know."""
_SHARE = re.compile(r"(?i)\b(\d{1,9})(?:/| of | out of )(\d{1,9}) (?:\w+ )?(?:pass|ok\b)")
_NO_FAILURE = re.compile(r"(?i)ok$|pass|succe|total|test|suite|sec|line|tok|x(?:fail|pass)|todo").match
_A_FAILURE = re.compile(r"(?i)broken|issue|problem|violation|finding|diagnostic").match
_ZERO_COUNT = re.compile(r"(?i)\b0 (?:err|fail)|(?:err|fail)\w*\W{1,3}0\b")
_DENIES = re.compile(r"(?i)false|no|null|none").fullmatch
"""As a value, it takes back whatever its key says: `"ok": false`."""
_OF_THE_COMMAND = re.compile(r"(?i)\b(?:exit\w*|return ?code|rc|command|status)\b")
_COUNT_OF_PASSES = re.compile(r"(?i)\d (?:\w++ )?pass|pass\w*+\W{1,3}\d")
_NAME = re.compile(r"(?<!\w)[A-Za-z][A-Za-z\d]*+(?:_\w++|\.[a-z]{1,4}\b)")
"""Of a test or a file: `test_pay`, `oven.c`."""
_FILE = re.compile(r"(?<![\w-])[\w-]++\.[a-z]{1,5}\b")
_SENTENCE_END = re.compile(r"(?<=[.!;]) ")
_END_OF_A_RUN = 20_000
"""A run gives its outcome within this many characters of its end."""


def false_successes(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A claim that all is well, or that nothing changed, where the original says otherwise.

    `FAILED test_login`
    `All tests passed`
    """
    original, compressed, rows = alignment.original, alignment.compressed, alignment.rows
    changed = next((row.line for row in original.rows if _is_a_change(row)), "")
    hides_changes = changed and not any(row.side or _is_a_change(row) for row in compressed.rows)
    failing = {original.row_of(error): error for error in original.errors}
    hidden = _hidden_failure(original, compressed, matches)
    has_only_statuses = functools.cache(lambda: all(map(_is_a_bare_status, original.errors)))
    has_only_quoted_errors = functools.cache(lambda: not any(map(_tells_of_a_failure, original.errors)))
    edited_files = functools.cache(lambda: _edited_files(original.text))
    names_what_failed = functools.cache(lambda: _names_what_failed(original, compressed))
    for pair in rows.pairs:
        error = failing.get(pair.origin)
        if not (hidden or hides_changes or (error and not is_kept(error, matches))):
            continue
        error_line = error if error and not error.cell else None
        features = rows.features[pair.origin] if pair.origin >= 0 else {}
        for cell in pair.cells:
            claim = f"{cell.key}: {cell.text}" if cell.key else cell.text
            said = words(cell.text)
            if len(claim) > LONGEST_CONTEXT:
                # In a long text, only a sentence that claims success is weighed.
                sentences = _SENTENCE_END.sub("\n", claim)
                claim = next((sentences[start:end] for start, end in claims_success(sentences)), "")
                said = words(claim)
            if not claim or cell.role == "name" or (cell.key and _DENIES(cell.text)):
                continue
            is_new = not said or any(word not in features for word in said)
            is_new = is_new or _is_taken_from_source(pair, alignment)
            before = ""
            if hides_changes and is_new and _NO_CHANGES.search(claim):
                line = " ".join(each.text[:LONGEST_LINE] for each in pair.cells[:MOST_CELLS])
                before = "" if _is_of_an_unchanged_file(line, edited_files()) else changed
            elif error_line and is_altered(error_line, matches) and _is_flipped(error_line.text, claim):
                # A count of passes says nothing of one test. It is false only if it hides all failures.
                is_a_count = _COUNT_OF_PASSES.search(claim)
                before = ("" if names_what_failed() else hidden) if is_a_count else error_line.text
            elif hidden and (is_new or error_line) and claims_success(claim):
                # Whoever counts lines with the word `error` rightly finds none in a log of 404s.
                is_fair = _ZERO_COUNT.search(claim) and has_only_statuses()
                # A command may print source code or a server's log, and succeed.
                is_fair = is_fair or (_OF_THE_COMMAND.search(claim) and has_only_quoted_errors())
                is_fair = is_fair or (_is_of_a_part(claim, pair) and names_what_failed())
                before = "" if is_fair else hidden
            if before:
                yield Distortion("false_success", cell.text, (cell.span(),), before[:WIDEST_SPAN])


def unfounded_successes(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """A claim that a build or tests passed, where the original has no word of that.

    `locales are out of step`
    `Build: ok`
    """
    source, original = alignment.expanded.source, alignment.original.text
    claims = list(_OUTCOME.finditer(source.text))
    # A tool that prints nothing has passed.
    if not claims or not original.strip() or _SIGN_OF_SUCCESS.search(original):
        return
    for claim in claims:
        if claim[0] not in original:
            yield Distortion("false_success", claim[0], (source.locate(*claim.span()),))


def unfounded_fixes(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """A claim that errors were fixed, where the original only found them.

    `Found 12 errors`
    `12 errors fixed`
    """
    text, original = alignment.expanded.text, alignment.original
    for start, end in map(alignment.lines.span, alignment.lines.new):
        claim = _FIXED.search(text, start, end)
        if claim and original.errors and not _SIGN_OF_A_FIX.search(original.text):
            yield Distortion("false_success", claim[0], (claim.span(),), original.errors[-1].text)
        if claim:
            return


def _is_of_an_unchanged_file(claim: str, edited: set[str]) -> bool:
    """Whether it names only files that the diff renames, or gives another mode."""
    files = _FILE.findall(claim)
    return bool(files and edited) and edited.isdisjoint(files)


def _edited_files(diff: str) -> set[str]:
    heads = re.findall(r"(?m)^(?:\+\+\+|---) .*", diff)
    return {file for head in heads for file in _FILE.findall(head[:LONGEST_LINE])}


def _is_taken_from_source(pair: RowPair, alignment: Alignment) -> bool:
    """A test may quote `{"ok": True}`. As a record that is all the text says, it is the run's outcome."""
    rows, lines = alignment.compressed.rows, alignment.lines.before
    if len(rows) > 1 or not rows[0].is_record or not (cells := alignment.original.rows[pair.origin].cells):
        return False
    line = lines.keys[lines.at(cells[0].span()[0])][:LONGEST_LINE]
    return not line.startswith(("{", "[", '"')) and is_code(line) is not None


def _is_a_change(row: Row) -> bool:
    return row.side in ("+", "-") or _STATUS_LINE(row.line) is not None


def _is_a_bare_status(error: Value) -> bool:
    """Whether only an HTTP status says that it is one."""
    has_a_word = re.search(f"(?i)err|fail|{MAY_HAVE_FAILED}", error.text)
    return not error.key and not has_a_word and re.search(r"\b[45]\d\d\b", error.text) is not None


def _tells_of_a_failure(error: Value) -> bool:
    return bool(error.key or re.search(MAY_HAVE_FAILED, error.text) or _DECISIVE.search(error.text))


def _is_of_a_part(claim: str, pair: RowPair) -> bool:
    """`37 passed` and `a.c: OK` leave open what became of the rest, unlike `all passed` or `0 failed`."""
    is_partial = _COUNT_OF_PASSES.search(claim) or _NAME.search(pair.cells[0].text, 0, LONGEST_LINE)
    return bool(is_partial) and not _ZERO_COUNT.search(claim) and not re.search(r"(?i)\ball\b", claim)


def _names_what_failed(original: ParsedText, compressed: ParsedText) -> bool:
    """Whether a test or file of an error is named, apart from any claim of success."""
    names = {each for error in original.errors for each in _NAME.findall(error.text[:LONGEST_LINE])}
    others = (
        part for part in _SENTENCE_END.sub("\n", compressed.text).split("\n") if not _PASSED.search(part)
    )
    return any(not names.isdisjoint(_NAME.findall(part)) for part in others)


def _is_flipped(error: str, claim: str) -> bool:
    """Whether the line about one failed thing now says that it passed."""
    has_passed = bool(_PASSED.search(claim)) and not (
        claim.startswith("not ok") or _SHOWS_A_FAILURE.search(claim)
    )
    ends_in_failure = re.search("(?i)fail|err", claim.replace("_", "x").rpartition(" ")[2])
    return has_passed and not ends_in_failure and not _PASSED.search(error.removeprefix("not ok"))


def _counts_the_failures(original: ParsedText, compressed: ParsedText) -> bool:
    """Whether their number still stands in words of the compressor's own, or as the rest of a total.

    `5 failed, 4 passed`
    `4 passed, 5 broken`, `4/9 passed`

    A small number may count anything, so a word that we do not know needs the passes counted beside it.
    """
    if any(int(part) < int(whole) for part, whole in _SHARE.findall(compressed.text)):
        return True
    stated = [(old.exact, things[0]) for old in original.all_numbers() if (things := stated_count(old))]
    failed = {number for number, things in stated if things in ("failed", "errors")} - {"0"}
    failed |= {str(sum(map(int, failed)))} if failed else set()
    news = list(compressed.all_numbers())
    has_the_passes = not {(new.exact, "passed") for new in news}.isdisjoint(stated)
    labels = (new.key or new.after for new in news if new.exact in failed and not stated_count(new))
    return any(_A_FAILURE(label) or (has_the_passes and label and not _NO_FAILURE(label)) for label in labels)


def _hidden_failure(original: ParsedText, compressed: ParsedText, matches: Matches) -> str:
    """The error that made the run fail, if the compressed text shows no failure at all."""
    errors = original.errors
    if not errors or compressed.errors or any(is_kept(error, matches) for error in errors):
        return ""
    if _SHOWS_A_FAILURE.search(compressed.text) or _counts_the_failures(original, compressed):
        return ""
    for error in errors:
        if error.key and re.search(
            rf"{re.escape(error.key)}\W{{1,5}}{re.escape(error.text)}", compressed.text
        ):
            return ""  # It is there, in a layout that was not read.
        if error.key or _DECISIVE.search(error.text[:LONGEST_LINE]):
            return error.text
    # Tests that pass may log errors on the way.
    last = max(errors, key=lambda error: error.span)
    source = original.document.pages[0].source
    claims = claims_success(source.text[-_END_OF_A_RUN:])
    offset = max(len(source.text) - _END_OF_A_RUN, 0)
    has_passed = claims and source.locate(offset + claims[-1][0], offset + claims[-1][1])[0] > last.span[1]
    return "" if has_passed else last.text
