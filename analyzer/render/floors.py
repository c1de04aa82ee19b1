"""The outcome of checking floors: as plain text, as Markdown and as JUnit XML."""

from xml.etree import ElementTree

from headroom_probes.analyzer.checks.floors import Check, failing
from headroom_probes.analyzer.render import markdown
from headroom_probes.analyzer.render.tables import text_table
from headroom_probes.records.text.printable import printable

_HEADER = ("Kind", "Measure", "Floor", "Found", "Status", "")
_ALIGN = "llrrll"
_STATUS = {"pass": "pass", "fail": "FAIL", "unmeasured": "UNMEASURED"}


def as_text(checks: list[Check]) -> str:
    return f"{text_table(_HEADER, map(_cells, checks), align=_ALIGN)}\n\n{_verdict(checks)}"


def as_markdown(checks: list[Check]) -> str:
    table = markdown.table(_HEADER, map(_cells, checks), align=_ALIGN)
    return markdown.document(f"**{_verdict(checks)}**", table)


def as_junit(checks: list[Check]) -> bytes:
    statuses = [check.status for check in checks]
    counts = {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail")),
        "errors": str(statuses.count("unmeasured")),
    }
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="headroom-probes floors")
    for check in checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname=_for_xml(f"floors.{check.kind}"), name=check.measure
        )
        if check.status != "pass":
            message = _for_xml(f"found {check.found}, floor {check.floor}: {check.detail}")
            tag = "failure" if check.status == "fail" else "error"
            ElementTree.SubElement(case, tag, message=message, type=check.status).text = message
    ElementTree.indent(suites)
    xml: bytes = ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _verdict(checks: list[Check]) -> str:
    if not (failed := failing(checks)):
        return f"PASS: {len(checks)} of {len(checks)} floors are met."
    names = ", ".join(f"{check.kind} {check.measure}" for check in failed)
    return f"FAIL: {len(failed)} of {len(checks)} floors not met: {names}."


def _cells(check: Check) -> tuple[str, ...]:
    return check.kind, check.measure, check.floor, check.found, _STATUS[check.status], check.detail


def _for_xml(text: str) -> str:
    return printable(text).translate({0xFFFE: "\ufffd", 0xFFFF: "\ufffd"})
