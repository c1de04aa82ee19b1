r"""The line numbers that tools print in front of lines, as in `  12→text`.

Each reader accepts its own set of separators after the number:

    pattern             tab, →   bar            colon                also
    ANY_SEPARATOR       yes      yes, or │      before a space       two spaces; a number alone
    COLON_OR_BAR        yes      yes            always
    SPACED_BAR          yes      ` | ` only     not before a digit
    QUOTED_OR_SEARCHED  yes      ` |` or ` │`   not before a digit   `> 12`; grep's `12-`
    TAB_OR_ARROW        yes      no             no                   spaces before the separator
    BAR_ONLY            no       ` | `, ` │ `   no                   not before a digit; `> 12`
"""

import re

ANY_SEPARATOR = re.compile(r"([ ]*+)(\d{1,7}+)(\t|→| ?[|│] ?|: |:?(?=\r?$)|  )", re.MULTILINE)
"""For reading a file view, where the numbers must also count up. Groups: padding, number, separator."""

COLON_OR_BAR = re.compile(r"\s*+(\d{1,9})(?:[\t:→]| ?\|)")
"""For renumbering the lines that a pointer stands for. The group is the number."""

SPACED_BAR = re.compile(r" *\d+(?:\t|→|: ?(?!\d)| \| )")
"""For telling the kind of content."""

QUOTED_OR_SEARCHED = re.compile(
    r"\s*+ (?:>\ *)? \d++ (?: \t | → | (?P<bar>\ +[|│]) | : (?!\d) | - (?=\s\s|$) )", re.VERBOSE
)
"""For telling an error from a line of a file that only mentions one."""

TAB_OR_ARROW = re.compile(r" {0,12}+\d{1,9}+ {0,8}+[\t→]")
"""For finding secrets in a table, where a bar separates cells."""

BAR_ONLY = re.compile(r"(?:> ++)?(\d{1,7}+) ++[|│](?: ++(?!\d)|$)")
"""For one line of source that a compiler quotes. The group is the number."""

IN_A_FIX = re.compile(r"(\d{1,7}+) ++[-+~](?: ++|$)")
"""For a line that a compiler or linter proposes to add or remove. The group is the number."""
