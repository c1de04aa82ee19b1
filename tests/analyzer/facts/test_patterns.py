import random

from headroom_probes.analyzer.facts.patterns import MAY_HOLD_A_VALUE, VALUE

PIECES = [
    *"./\\@: -+(\"'`=,|",
    *("//", "..", "://", "src", "a", "py", "env", "gitignore", "yml", "abcdefa", "http", "C", "٣", "7"),
    "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee",
]


def is_found_in_time(text):
    sign = MAY_HOLD_A_VALUE.search(text)
    return sign and " " not in text[VALUE.search(text).start() : sign.start()]


def test_the_quick_test_finds_something_by_the_first_word_of_the_first_value():
    rng = random.Random(0)
    texts = ["".join(rng.choices(PIECES, k=rng.randint(1, 6))) for _ in range(30_000)]
    with_a_value = [text for text in texts if VALUE.search(text)]
    assert len(with_a_value) > 5000
    assert [text for text in with_a_value if not is_found_in_time(text)] == []


def test_the_quick_test_rules_out_ordinary_code():
    assert not MAY_HOLD_A_VALUE.search("return self.total / len(self.items) // a comment")
