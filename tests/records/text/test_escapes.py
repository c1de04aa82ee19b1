import itertools

from headroom_probes.records.text.escapes import COMMON_ESCAPES, decode_common, unescape


def test_one_layer_is_undone_however_the_escapes_follow_each_other():
    parts = ["\\", "\\\\", "n", "t", '"', "/", "u005c", "x5c", "u00"]
    for text in map("".join, itertools.product(parts, repeat=4)):
        assert unescape(text) == COMMON_ESCAPES.sub(decode_common, text), text
