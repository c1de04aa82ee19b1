"""Prints how a recording stands against its floors."""

import click

from headroom_probes.benchmarks.floors import FloorReport


def print_floors(report: FloorReport, *, err: bool = False) -> None:
    """`err` is for when standard output is taken by a report."""
    click.echo(f"\n{report.table()}", err=err)
