import pytest

from headroom_probes.benchmarks.asking.scoring import LEVELS, is_right


@pytest.mark.parametrize(
    "answer, truth",
    [
        ("It is **web-1**.", "web-1"),
        ("$1,200.50", "1200.5"),
        ("230ms", "230"),
        ("the Normans", "Normans"),
        ("Jose", "José"),
        ("Yes, both are.", "yes"),
        ("首都は東京です", "東京"),
        ("`req_0a1b2c`", "req_0a1b2c"),
        ("src/cart/views.py:165", "165"),
        ("src/cart/views.py:165", "views.py"),
        ("The answer is yes.", "yes"),
        ("**Answer:** A", "A"),
        ("It was 4388 (expected 4312).", "4388"),
        ("October 17, 1973", "1973"),
        ("web-1, since web-1 is down", "web-1"),
        ("404 Not Found", "404"),
    ],
)
def test_an_answer_states_the_truth_however_it_is_dressed(answer, truth):
    assert is_right(answer, truth, "states")


@pytest.mark.parametrize(
    "answer, truth",
    [
        ("web-10", "web-1"),
        ("8080", "80"),
        ("1.5", "5"),
        ("-5", "5"),
        ("1.4.2", "1.4"),
        ("not web-1", "web-1"),
        ("It isn't Paris", "Paris"),
        ("Paris or London", "Paris"),
        ("Either 4312 or 4388", "4388"),
        ("auth-1, cart-3, ledger-5", "cart-3"),
        ("- `req_0a1b2c`\n- `req_99ff00`", "req_0a1b2c"),
        ("web-1-canary", "web-1"),
        ("old-web-server", "web-server"),
        ("main.py.bak", "main.py"),
        ("Paris is not mentioned in the tool result.", "Paris"),
        ("There is no information about Paris.", "Paris"),
        ("C++", "C"),
        ("Yes, there is no doubt", "no"),
        ("I don't know, maybe Paris", "Paris"),
        ("word " * 80 + "Paris", "Paris"),
        ("", "Paris"),
    ],
)
def test_a_near_miss_does_not(answer, truth):
    assert not is_right(answer, truth, "states")


@pytest.mark.parametrize(
    "answer, expected, levels",
    [
        ("It is 8080", "8080", ["contains", "states", "strict"]),
        ("It is not 8080", "8080", ["contains"]),
        ("8080 or 9090", "8080", ["contains"]),
        ("Jose", "José", ["states"]),
        ("retries <= limit", "retries >= limit", ["states"]),
    ],
)
def test_the_levels_at_which_an_answer_is_right(answer, expected, levels):
    assert [level for level in LEVELS if is_right(answer, expected, level)] == levels
