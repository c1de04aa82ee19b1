"""The results as one HTML file, with no script."""

from importlib.resources import files

import jinja2

from headroom_probes.benchmarks.tiers.render import captions
from headroom_probes.benchmarks.tiers.results import SuiteResult

_LOSSES_SHOWN = 100
_LEAST_REACH = 15.0
"""Points on each side of zero that the intervals' scale always shows."""


def page(result: SuiteResult) -> str:
    bounds = [abs(bound) for benchmark in result.benchmarks for bound in benchmark.interval or ()]
    reach = max(_LEAST_REACH, result.margin * 2, *bounds)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(quote=captions.quote, x=lambda points: round(80 + 75 * points / reach, 1))
    template = (files("headroom_probes.benchmarks.tiers.render") / "page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(result=result, captions=captions, most=_LOSSES_SHOWN)
