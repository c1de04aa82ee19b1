"""Which tools and commands to exempt from compression, and what that would cost and prevent."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from headroom_probes.analyzer.model.advice import Advice, Exemption, Harm
from headroom_probes.analyzer.model.inventory import ScannedResult, Use
from headroom_probes.analyzer.model.report import Group, Protection, Result

_GOALS = (0.8, 0.5)
"""The share of the harm that must be exceeded. The second is tried when the first costs too much."""
_TOO_DEAR = 0.5
"""Of the savings."""
_MOST_EXEMPTIONS = 4
_CANDIDATES = 16
"""With these two, every set can be tried: there are about 2,500."""
_PRICE_OF_A_RULE = 0.05
"""Of the savings. A longer list must keep this much more for each rule that it adds."""

_WORD = re.compile(r"[\w./][\w./+-]*")
_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")
_HAS_SUBCOMMANDS = re.compile(
    r"git|gh|go|cargo|docker|kubectl|helm|npm|npx|pnpm|yarn|bun|uv|pip|aws|mise|make"
)
_PRINTS_LITTLE = re.compile(r"cd|echo|printf|export|set|source|\.|sleep|true|for|while|if|done|fi|mkdir|pwd")


class _Rule(NamedTuple):
    kind: str
    name: str


def protections(by_tool: dict[str, Group]) -> list[Protection]:
    """One for each tool whose results were changed, starting with the one that prevents most harm."""
    rows = [
        Protection(tool, group.tokens_saved, group.tally.lost, group.needed.lost, group.distortions)
        for tool, group in by_tool.items()
        if group.changed or group.messages or group.tally.total
    ]
    return sorted(rows, key=lambda row: (-row.needed_lost, -row.distortions, -row.lost, row.tool))


def advise(
    scanned: Mapping[str, ScannedResult], judged: list[Result], lost_uses: list[Use], *, shows_needs: bool
) -> Advice | None:
    """The few exemptions that remove most of the harm at the least price. None if there are none.

    Harm is lacking turns and distortions. Where the agent's needs are unknown, lost facts stand for turns.
    """
    rules = {result.id: _rules(scanned[result.id]) for result in judged}
    ledger = _Ledger(rules, judged, lost_uses)

    def weight(harm: Harm) -> int:
        return harm.distortions + (harm.turns_lacking if shows_needs else harm.lost)

    whole, saved = ledger.whole, max(ledger.tokens_saved, 1)
    if not weight(whole):
        return None
    candidates = ledger.candidates(shows_needs=shows_needs)[:_CANDIDATES]
    prevented = {
        chosen: ledger.prevented(chosen)
        for size in range(1, _MOST_EXEMPTIONS + 1)
        for chosen in map(frozenset, itertools.combinations(candidates, size))
    }
    # A report leads with lacking turns, so many distortions must not crowd out the cure for those.
    curable = max((harm.turns_lacking for harm in prevented.values()), default=0)
    best = None
    for goal in _GOALS:
        enough = (
            (chosen, weight(harm))
            for chosen, harm in prevented.items()
            if weight(harm) > goal * weight(whole) and harm.turns_lacking >= goal * curable
        )
        best = min(
            enough,
            key=lambda each: (ledger.price(each[0]) / saved + _PRICE_OF_A_RULE * len(each[0]), -each[1]),
            default=None,
        )
        if best and ledger.price(best[0]) <= _TOO_DEAR * saved:
            break
    if best is None:
        return None
    alone = [(rule, frozenset([rule])) for rule in candidates if rule in best[0]]
    return Advice(
        exemptions=[Exemption(*rule, ledger.price(one), ledger.prevented(one)) for rule, one in alone],
        tokens=ledger.price(best[0]),
        tokens_saved=ledger.tokens_saved,
        prevents=ledger.prevented(best[0]),
        harm=whole,
    )


def _rules(result: ScannedResult) -> frozenset[_Rule]:
    """The exemptions that would each keep this result whole. None covers a message or a definition."""
    if not result.call_digest or result.call_id.startswith("definition:"):
        return frozenset()
    rules = {_Rule("tool", result.tool)}
    for program, _, second in (command.partition(" ") for command in result.commands):
        if _WORD.fullmatch(program) and not _PRINTS_LITTLE.fullmatch(program):
            rules.add(_Rule("command", program))
            if _HAS_SUBCOMMANDS.fullmatch(program) and _SUBCOMMAND.fullmatch(second):
                rules.add(_Rule("command", f"{program} {second}"))
    return frozenset(rules)


class _Ledger:
    """Savings and harm, added up by the set of rules that would undo them."""

    def __init__(
        self, rules: dict[str, frozenset[_Rule]], judged: list[Result], lost_uses: list[Use]
    ) -> None:
        self._tokens: Counter[frozenset[_Rule]] = Counter()
        self._lost: Counter[frozenset[_Rule]] = Counter()
        self._distortions: Counter[frozenset[_Rule]] = Counter()
        self._needed: Counter[frozenset[_Rule]] = Counter()
        for result in judged:
            self._tokens[rules[result.id]] += (result.tokens_before - result.tokens_after) * result.times_sent
            self._lost[rules[result.id]] += result.full_tally.lost
            self._distortions[rules[result.id]] += len(result.distortions)
        by_turn = defaultdict(set)
        for use in lost_uses:
            # Any one of the results that held a value brings it back, but a turn needs all its values.
            cures = frozenset(rule for id in use.result_ids for rule in rules.get(id, ()))
            self._needed[cures] += 1
            by_turn[use.turn].add(cures)
        self._lost, self._distortions = +self._lost, +self._distortions
        self._turns = Counter(map(frozenset, by_turn.values()))
        self.tokens_saved = self._tokens.total()
        self.whole = Harm(len(by_turn), len(lost_uses), self._distortions.total(), self._lost.total())

    def candidates(self, *, shows_needs: bool) -> list[_Rule]:
        """Those that touch most harm come first. Of two that do the same, the narrower comes first."""
        touched: Counter[_Rule] = Counter()
        for rules, number in (self._distortions + (self._needed if shows_needs else self._lost)).items():
            touched.update(dict.fromkeys(rules, number))
        return sorted(touched, key=lambda rule: (-touched[rule], rule.kind, -len(rule.name), rule.name))

    def price(self, chosen: frozenset[_Rule]) -> int:
        return _covered(self._tokens.items(), chosen)

    def prevented(self, chosen: frozenset[_Rule]) -> Harm:
        turns = sum(number for needs, number in self._turns.items() if not any(map(chosen.isdisjoint, needs)))
        return Harm(
            turns, *(_covered(each.items(), chosen) for each in (self._needed, self._distortions, self._lost))
        )


def _covered(amounts: Iterable[tuple[frozenset[_Rule], int]], chosen: frozenset[_Rule]) -> int:
    return sum(amount for rules, amount in amounts if not chosen.isdisjoint(rules))
