"""A new kind of fact needs only a `Kind` in the registry."""

import re

from headroom_probes.analyzer.facts.values import Value, grouped
from headroom_probes.analyzer.matching import judge as module
from headroom_probes.analyzer.matching.kinds import KINDS
from headroom_probes.analyzer.matching.kinds.kind import Kind
from headroom_probes.analyzer.matching.matches import Match
from headroom_probes.analyzer.model.verdicts import Distortion


def flags(text):
    return [Value("flag", found[0], found[0], found.span()) for found in re.finditer(r"--[a-z-]+", text)]


def match_negated_flags(facts, alignment, _):
    news = {new.text: new for new in flags(alignment.expanded.text)}
    for _, (old, *_) in facts:
        if new := news.get(old.text.replace("--", "--no-")):
            yield Match(old, "altered", new.span)
            yield Distortion("altered", new.text, (new.span,), old.text)


FLAGS = Kind(lambda parsed, _: grouped("artifacts", flags(parsed.text)), (match_negated_flags,))


def test_a_registered_kind_gets_verdicts_and_distortions(monkeypatch):
    monkeypatch.setattr(module, "KINDS", (*KINDS, FLAGS))
    judgement = module.judge("ls --all\nrm --force\ngit push --verify", "ls --all\ngit push --no-verify")
    reasons = [(fact.text, fact.reason) for fact in judgement.facts if fact.dimension == "artifacts"]
    assert reasons == [("--all", "verbatim"), ("--force", "dropped"), ("--verify", "altered")]
    assert [(each.text, each.before) for each in judgement.distortions] == [("--no-verify", "--verify")]
    assert module.find_values("run --fast") == [("artifacts", "--fast")]
