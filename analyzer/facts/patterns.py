"""What numbers and artifacts look like in running text."""

import re
from itertools import groupby

_EXTENSIONS = """
    py pyi pyc pyx ipynb js jsx mjs cjs ts tsx vue svelte go mod rs java kt kts scala groovy gradle class jar
    war c h cc cpp cxx hpp cs csproj sln fs vb swift m mm rb erb php pl pm lua dart ex exs erl hs clj jl zig
    sh bash zsh ps1 bat sql proto tf json jsonl yaml yml toml ini cfg conf xml html htm css scss md mdx rst
    txt csv tsv log out lock pdf doc docx xls xlsx png jpg jpeg gif svg ico webp mp3 mp4 wav zip gz tgz bz2
    xz zst tar whl deb rpm so dll exe bin db sqlite parquet pkl pem crt patch diff bak orig tmp sock pid
    properties cmake mk
"""
FILE_TYPES = frozenset(_EXTENSIONS.split())

_SPELLINGS = {
    "ns": "nanosecond nanoseconds",
    "us": "µs μs microsecond microseconds",
    "ms": "msec millisecond milliseconds",
    "s": "sec secs second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "d": "day days",
    "B": "byte bytes",
    "%": "percent",
    "kB": "KB",
    "k": "K thousand",
    "M": "million",
    "bn": "billion",
    "tn": "trillion",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_SPACED_UNIT = "|".join(word for word in UNITS if word != "K")
_SPACED_UNIT += "| [nm]?s | min | % | [kKMGTP]i?B | [kMG]?Hz | [kKMG]bps | kg | [kcm]m | °[CF]"

# Scripts without spaces put digits right against their words, so only these letters make an identifier.
_LETTER = r"[0-9A-Za-z_\u00c0-\u052f]"
_END = f"(?!{_LETTER})"
_HEX = "[0-9a-fA-F]"

_URL = r"""
    [A-Za-z][A-Za-z0-9+]{1,20}+ (?::[a-z]{2,12})? :// [^\s"'`<>\\|，。；）、…]++
  | git@[\w.-]++:[\w./~-]++ | mailto:[\w.+-]++@[\w.-]++"""
_WINDOWS = r"""
    (?<!\\) (?: [A-Za-z]:[\\/] | \\\\(?=\w\w) | \.\.?\\ | [\w.-]{2,80}+\\(?=[\w.-]) )
    (?: [\w.@+~%$\\/-]++ | (?: \ (?:[A-Z]\w*+|\(x86\)) ){1,3} (?=\\) )++"""
_PART = r"(?: [\w.@+~%$-]++ | (?<=/)\*++ | \[[\w.]++\] | \(\w++\)(?=/) )++"
_PATH = rf"""
    (?<![.@+~%$/\\-]) (?: (?<!<(?=/)) (?:{_PART})?+ (?:/{{1,2}}+{_PART})++ /? | [\w.-]++/(?![^\s"',)*`]) )"""
_AFTER_A_FILE_TYPE = "|".join(
    rf"(?<=\.(?:{'|'.join(types)}))" for _, types in groupby(sorted(_EXTENSIONS.split(), key=len), len)
)
_FILE_NAME = rf"(?<![.@+\\-]) [\w@+-]++ (?:\.[\w+-]++)++ (?!\() (?:{_AFTER_A_FILE_TYPE})"
# A dot and a word may as well be a method, a CSS class or an extension, so the word has to be a telling one.
_DOTFILE = r"""
    (?<![^\s"'`(\[,=:|]) \.
    (?: (?: env | [a-z]{2,20}(?<!s)rc | [a-z]{2,20}ignore | [a-z]{2,20}-versions? | (?:ba|z)sh_[a-z]++
          | git(?:attributes|config|keep|modules|hub)? | editorconfig | htaccess | htpasswd | venv
          | DS_Store ) (?:\.[\w-]++)*+
      | [A-Za-z][\w-]*+ (?:\.[\w-]++)++ (?<=\.yml|yaml|json|toml) ) (?![\w(-])"""
_UUID = rf"{_HEX}{{8}} (?:-{_HEX}{{4}}){{3}} - {_HEX}{{12}} {_END}"
_HASH = rf"""
    (?={_HEX}{{7}})
    (?: (?!\d++[eE]\d{{1,3}}\b) (?=\d*+[a-fA-F]) (?=[a-fA-F]*+\d)   # letters and digits, and no exponent
      | (?<=index\ ) (?=\d++\.\.) | (?<={_HEX}{{7}}\.\.) )          # or digits alone, where git has a hash
    {_HEX}{{7,128}}+ {_END}
  | sha\d{{3}}-[A-Za-z0-9+/]{{40,}}+=*"""
_COMPOUND = rf"""
    (?: (?: \d{{4}}-\d\d-\d\d | [12]\d{{3}}:[01]?\d[-:][0-3]?\d )
        (?: [T\ ]\d\d:\d\d? (?::\d\d (?:[.,]\d{{1,9}}+)?)? (?:Z|[+-]\d\d:?\d\d)? )?
      | {_HEX}{{2}} (?::{_HEX}{{2}}){{5,}}+                         # a MAC address
      | \d\d?: (?:\d\d?:)? \d\d (?:\.\d++)? Z? (?![:\d])
      | v?\d++ (?:\.\d++){{2,}}+ (?:[-+]?[a-z]++\.?\d*+(?!\w))?     # a version or an IP address
      | v\d++\.\d++ | 0[xX]{_HEX}++
      | (?:\d++[ydhm]){{1,4}} \d++(?:\.\d++)? (?:ms|[dhms]) ) {_END}"""
_NUMBER = rf"""
    (?P<sign> (?<![-+)\]%])[-+−] )? (?P<currency>[$€£¥])?
    (?P<digits> (?: (?<!\d,)(?<![\[(]) [1-9]\d{{0,2}} (?:,\d{{3}})++ (?!,?\d) | \d++ (?:_\d{{3}})*+ )
                (?:\.\d++)?+
              | (?<![.)\]])\.\d++ )
    (?P<exponent> [eE][-+]?\d{{1,3}}+ )?+
    (?: (?P<unit> (?:%|°[CF]?|[A-Za-zµμ]{{1,7}}+) (?:/s)? )
      | \ (?P<spaced> (?:{_SPACED_UNIT}) (?:/s)? ) (?![=:]) )? {_END}"""

MAY_HOLD_A_VALUE = re.compile(
    rf"""
    [-0-9/\\.@\x80-\U0010ffff]                                    # ranges are quicker to skip to than digits
    (?: (?<=[\d\\@])
      | (?<=/) (?! (?<![^\s/]/)(?<!://) [\s/] )                    # not a comment's or a division's
      | (?<=-) {_HEX}{{4}}-{_HEX}{{4}}-                           # a UUID may have no digit
      | (?<=\.) (?: (?<![^\s"'`(\[,=:|]\.) | \. | (?![A-Z]) [\w+-]++ (?:{_AFTER_A_FILE_TYPE}) ) )""",
    re.VERBOSE,
)
"""Matches in the first word of anything that `VALUE` matches, and rules out most code much sooner."""

VALUE = re.compile(
    rf"""
    (?<!{_LETTER}) (?= [A-Za-z_]*+ [^\sA-Za-z_,;"'()=<>{{}}\]|] )   # most words end here
    (?: (?= [^\s/\\:@]{{0,300}}+ [/\\:@] ) (?: (?P<url>{_URL}) | (?P<windows>{_WINDOWS}) | (?P<path>{_PATH}) )
      | (?P<uuid>{_UUID}) | (?P<name>{_FILE_NAME}|{_DOTFILE}) | (?P<hash>{_HASH})
      | (?<!{_LETTER}\.) (?: (?<![A-Za-z_]-) | (?=\d{{4}}-\d\d-\d\d) )
        (?: (?P<compound>{_COMPOUND}) | (?P<number>{_NUMBER}) ) )""",
    re.VERBOSE,
)
"""The name of the last group tells the kind. Some matches are only candidates."""
