"""Finds where a text says that a run passed."""

import re

from headroom_probes.analyzer.facts.failures.search import find_errors
from headroom_probes.records.text.spans import Span, line_end, line_start, trimmed

_SUCCESS = re.compile(
    r"""
    (?<![\w.]) (?=[\dPpAaNnBbCcTtEeRrFfOoSs"✓✔✅]) (?:
        (?i: [1-9]\d{0,8} \ (?:(?:tests?|specs?|checks?|examples?)\ )? pass(?:ed|ing)? \b
           | pass(?:ed)? \ ?[:=(]\ * [1-9]
           | all \ (?:\d{1,9}\ )? (?:(?:tests?|checks?|specs?|suites?|jobs?|steps?)\ )?
             (?:have\ |are\ )? (?: pass(?:ed|ing)? | succeeded | green | good | ok ) \b
           | (?:no|0) \ (?:(?:test|type|lint|compile)\ )?
             (?: errors? | failures? | failed | failing
               | (?: issue | problem | diagnostic | violation | finding ) (?: s | (?=\(s\)) ) ) \b
           | fail(?:ed|ures)? \ ?[:=(]\ * 0 \b
           | (?: build | tests? | checks? | compilation | run | job | command | pipeline | suite
               | deploy(?:ment)? | result | status | conclusion )
             "? :? \ * "? (?<![a-z]) (?: pass(?:ed)? | succeeded | success(?:ful)? | ok ) \b
           | (?: completed | compiled | built | finished | ran ) \ successfully
           | (?: exit(?:ed\ with)? | return(?=[\ _]?[cs]) ) [\ _]? (?:code|status)?
             "? [\ :=>]{1,3} 0 (?![\w.])
           | (?: ok | success | passed ) "? :\ ? true )
      | (?: ^ | (?<=:\ ) )
        (?: (?: OK | ok | PASS | PASSED | SUCCESS | Success | Passed ) (?: [.!]? \ *$ | \ \( | \ [✓✔] )
          | [✓✔✅] \ufe0f? \ *$ )
    )
    | (?=[eErRуУ成성]) (?<!nicht\ )(?<!pas\ )(?<!не\ )(?<![不未])
      (?: [Ee]rfolgreich | [Rr]éussie? | [Уу]спешно | 成功 (?:しました)? | 성공 ) [.!。]? \ *$""",
    re.VERBOSE | re.MULTILINE,
)
_SOME_FAILED = re.compile(
    r"(?i)\b(\d{1,9})(?:/| of )(?!\1\b)\d{1,9} (?:\w+ )?pass|"
    r"(?<![\w.])[1-9]\d{0,8} ?(?:[a-z]+ )?(?:fail|err|[✗✖✘❌])"
    r"|(?:\b(?:fail|err)[a-z]*\W{1,3}|[✗✖✘❌] ?)[1-9]"
)


def claims_success(text: str) -> list[Span]:
    """The lines that state that a run passed. A line that also reports a failure is not one."""
    spans = []
    end = 0
    while claim := _SUCCESS.search(text, end):
        start, end = line_start(text, claim.start()), line_end(text, claim.end()) + 1
        if not (_SOME_FAILED.search(text, start, end) or find_errors(text[start:end])):
            spans.append(trimmed(text, start, end))
    return spans
