"""Which tools to exempt from compression, and what that would cost and prevent."""

from headroom_probes.analyzer.model.report import Group, Protection, Report


def protections(by_tool: dict[str, Group]) -> list[Protection]:
    """One for each tool whose results were changed, starting with the one that prevents most harm."""
    rows = [
        Protection(tool, group.tokens_saved, group.tally.lost, group.needed.lost, group.distortions)
        for tool, group in by_tool.items()
        if group.changed or group.messages or group.tally.total
    ]
    return sorted(rows, key=lambda row: (-row.needed_lost, -row.distortions, -row.lost, row.tool))


def worth_protecting(report: Report) -> list[Protection]:
    return [each for each in report.protect if each.lost or each.needed_lost or each.distortions]
