"""The choice between compressors, as one HTML file with no script that prints on one sheet."""

import html

import jinja2

from headroom_probes.analyzer.checks.decision import Decision, Row
from headroom_probes.analyzer.model.figures import dollars
from headroom_probes.analyzer.render import decision as words
from headroom_probes.analyzer.render.masking import Mask
from headroom_probes.analyzer.render.page.inlining import asset, content_hash
from headroom_probes.records.text.printable import one_line

_QUOTE = 160
_ROWS_AT_FULL_SIZE = 5
"""As many as a Letter sheet holds, each with an example and a baseline. With more, the print is smaller."""
_REST_OF_SHEET = 7
"""The height of all that is not the table, in rows."""


def page(decision: Decision, *, mask: bool = True) -> str:
    hide = Mask(enabled=mask)

    def quote(text: str) -> str:
        return f"<code>{html.escape(one_line(hide(text), _QUOTE))}</code>"

    chosen = [row for row in decision.rows if not row.run.baseline_of]
    zoom = min(1, (_ROWS_AT_FULL_SIZE + _REST_OF_SHEET) / (len(chosen) + _REST_OF_SHEET))
    style = f"{asset('decision.css')}@media print {{ main {{ zoom: {zoom:.2f}; }} }}\n"
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    # The sentences are marked safe in the template: all the users' text in them has been through `quote`.
    return environment.from_string(asset("decision.html")).render(
        decision=decision,
        words=words,
        quote=quote,
        dollars=dollars,
        remark=lambda row: words.remark(row, decision, quote, mask=mask),
        bar=lambda row: _bar(row, chosen),
        style=style,
        style_hash=content_hash(style),
    )


def _bar(row: Row, rows: list[Row]) -> dict[str, float]:
    """Where zero, the saving and its interval stand, from 0 to 100, on a scale that all the rows share."""
    assert row.figures
    savings = [each.figures.saved for each in rows if each.figures]
    ends = [0, *(end for each in savings for end in (each.value, *(each.interval or ())))]
    saved, left, span = row.figures.saved, min(ends), (max(ends) - min(ends)) or 1
    low, high = saved.interval or (saved.value, saved.value)
    places = {"zero": 0, "value": saved.value, "low": low, "high": high}
    return {name: round(100 * (place - left) / span, 1) for name, place in places.items()}
