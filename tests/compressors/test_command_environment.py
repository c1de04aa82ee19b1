from headroom_probes.compressors import compress_safely, load_router
from tests.compressors.samples import called, results

SHOW = (
    'cmd:printf %s "$HEADROOM_PROBES_TOOL_NAME|$HEADROOM_PROBES_TOOL_COMMAND|$HEADROOM_PROBES_TOOL_ARGUMENTS"'
)


def test_a_command_is_told_of_the_call_even_where_two_results_are_alike():
    uses = ("Bash", {"command": "echo $(id)"}, "same"), ("Read", {"command": "view"}, "same")
    assert results(compress_safely(load_router(SHOW), called(*uses))) == [
        'Bash|echo $(id)|{"command": "echo $(id)"}',
        'Read||{"command": "view"}',
    ]


def test_what_no_variable_can_hold_is_left_out():
    uses = ("Write", {"text": "x" * 200_000}, "done"), ("Bash", {"command": "a\0b"}, "done")
    assert results(compress_safely(load_router(SHOW), called(*uses))) == [
        "Write||",
        'Bash||{"command": "a\\u0000b"}',
    ]
