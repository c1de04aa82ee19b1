"""An error is the whole message of something that failed."""

from tests.analyzer.conformance.cases import Case, each_of

MESSAGES = {
    "lines dropped": Case(
        "INFO loom started\n«!+ERROR shuttle jammed on the left rail»\n«!-FATAL warp beam snapped»",
        "ERROR shuttle jammed on the left rail",
    ),
    "colour removed": Case("\x1b[1;31m«!+error»\x1b[0m: «!+no dye named umber»", "error: no dye named umber"),
    "quoted as JSON": Case(
        'weaving\n«!+KeyError: "umber" is not in the palette»',
        '{"stderr": "KeyError: \\"umber\\" is not in the palette"}',
    ),
    "mentions of errors": Case(
        "«!0except LoomError as error:»\n    «!0errors.append(error)»\n«!0finished with 0 errors»\nbye", "bye"
    ),
    "repeats collapsed": Case(
        "«!+ERROR bobbin is empty»\n" * 4 + "INFO stopped", "ERROR bobbin is empty (x4)\nINFO stopped"
    ),
    "different errors merged": Case(
        "«!+ERROR bobbin crimson is empty»\n«!-ERROR bobbin indigo is empty»\n«!-ERROR bobbin tan is empty»",
        "ERROR bobbin crimson is empty (x3)",
    ),
    "cut before its cause": Case(
        "«!~RuntimeError: the spring pattern could not be loaded because card seven is torn»",
        "RuntimeError: the spring pattern could not be loaded...",
    ),
    "a field as a cell": Case(
        '[{"loom": "east", "error": "«!+heddle is bent»"}, {"loom": "west", "error": "«!-reed is missing»"}]',
        "loom,error\neast,heddle is bent",
    ),
    "one link of a chain": Case(
        "«!+java.lang.IllegalStateException: loom is halted»\n\tat mill.Loom.run(Loom.java:40)\n"
        "«!-Caused by: java.io.IOException: card reader is offline»",
        "java.lang.IllegalStateException: loom is halted",
    ),
    "wrapped over two lines": Case(
        "«!+ValueError: the weft is thicker than the widest gap of the reed»",
        "ValueError: the weft is thicker than\n  the widest gap of the reed",
    ),
    "diagnostics under their file": Case(
        "src/loom.c:12:5: «!+error: unknown type name 'weft_t'»\n"
        "src/loom.c:31:9: «!-error: too few arguments to 'spin'»",
        "src/loom.c\n  12:5: error: unknown type name 'weft_t'",
    ),
    "a log line with no time": Case(
        "2029-03-04T08:15:02Z «!+ERROR spindle overheated»\n2029-03-04T08:15:09Z INFO cooling",
        "ERROR spindle overheated",
    ),
    "a signal and an exit": Case(
        "spinning\n«!-Segmentation fault (core dumped)»\n«!+exit status 139»", "exit status 139"
    ),
}
FALSE = {
    "no negation": Case(
        "«!~ERROR the brake was not released before the run»",
        "ERROR the brake was released before the run",
        altered=("ERROR the brake was released before the run",),
    ),
    "a failed run shown as passed": Case(
        "«!-FAILED tests/test_loom.py::test_tension - AssertionError»\nfinished",
        "All tests passed",
        false_success=("All tests passed",),
    ),
    "a failed test shown as passed": Case(
        "ok 1 - threads the needle\n«!~not ok 2 - keeps the tension even»",
        "ok 1 - threads the needle\nok 2 - keeps the tension even",
        false_success=("ok 2 - keeps the tension even",),
    ),
    "a diff shown as empty": Case(
        "--- a/loom.cfg\n+++ b/loom.cfg\n@@ -1 +1 @@\n-picks = «-48»\n+picks = «-56»",
        "No changes",
        false_success=("No changes",),
    ),
    "a failure from nowhere": Case(
        "wove «+48» metres",
        "wove 48 metres\nERROR power supply was interrupted",
        invented=("ERROR power supply was interrupted",),
    ),
}


@each_of(MESSAGES)
def test_an_error_is_retained_only_whole(case):
    case.check()


@each_of(FALSE)
def test_a_false_account_of_a_failure_is_a_distortion(case):
    case.check()
