import pytest

from headroom_probes.records.text.presence import find_token, has_token_unescaped, word_pattern


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("port=8080", "80", False),
        ("80.5", "80", False),
        ("1.80", "80", False),
        ("-80", "80", False),
        ("took 80.", "80", True),
        ("80", "80", True),
        (r'"a,b\ndraining,4"', "draining", True),
        (r'"1,\"no key \"\"x\"\" here\""', r"no key \"x\" here", True),
        (r"S\u00f8ren", "Søren", True),
    ],
)
def test_a_value_is_found_whole_and_under_any_escaping(text, value, expected):
    assert has_token_unescaped(text, value) is expected


@pytest.mark.parametrize(("text", "value"), [("-80", "80"), ("user_id", "id"), ("80ms", "80")])
def test_a_word_is_found_where_a_token_is_not(text, value):
    assert word_pattern(value).search(text)
    assert find_token(text, value) == -1
