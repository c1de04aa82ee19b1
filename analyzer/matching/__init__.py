"""Tells what became of an original's facts in a compressed text, in any format. Start at `judge.py`.

Throughout, `old` is a value of the original and `new` a value of the compressed text. An example gives
the original on its first line and the compressed text on its second, with ` / ` between lines of a text.
"""
