"""Times how long the page of a large recording takes to write, to open and to use, in headless Chromium."""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from headroom_probes.records.model import Exchange, Message, Request, ToolCall
from headroom_probes.records.storage.writer import Writer

TOOLS = ("bash", "grep", "read_file", "http_get", "sql", "kubectl")
TURNS = 20
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
STEPS = {
    "First search": "q.value = 'status=503'; q.dispatchEvent(new Event('input'));",
    "Open a result": "document.querySelector('#list a').click();",
}


def write_recording(folder: Path, results: int) -> None:
    """Conversations whose results are distinct logs of 10 to 40 lines, cut to their first few."""
    pick = random.Random(0)
    with Writer(folder) as writer:
        for number in range(results):
            if number % TURNS == 0:
                before = after = (Message("user", f"Task {number}"),)
            lines = [
                f"GET /api/orders/{pick.randrange(10**6)} status={pick.choice((200, 200, 404, 503))} "
                f"bytes={pick.randrange(10**5)}"
                for _ in range(pick.randint(10, 40))
            ]
            call = ToolCall(f"call_{number}", pick.choice(TOOLS), f'{{"command": "tail app-{number}.log"}}')
            asked, kept = Message("assistant", calls=(call,)), lines[: pick.randrange(1, len(lines))]
            before += (asked, Message("tool", "\n".join(lines), call_id=call.id))
            after += (asked, Message("tool", "\n".join(kept), call_id=call.id))
            writer.write(Exchange(id=str(number), original=Request(before), compressed=Request(after)))
            writer.commit()


def visit(browser: Browser, file: Path, results: int) -> list[float]:
    """The seconds until the page is painted, the CPU time that took, and the seconds of each step."""
    page = browser.new_page()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    page.goto(file.as_uri())
    opened = page.evaluate(PAINTED)
    metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
    if not page.inner_text("#count").startswith(f"{results:,} results"):
        sys.exit(f"The page does not list {results:,} results.")
    timed = "async () => {{ const start = performance.now(); {} return await {} - start; }}"
    others = [page.evaluate(timed.format(step, PAINTED)) for step in STEPS.values()]
    page.close()
    return [opened / 1000, metrics["ProcessTime"], *(milliseconds / 1000 for milliseconds in others)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=5, help="visits, of which the median counts")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("This needs chromium on PATH.")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, file = Path(scratch, "recording"), Path(scratch, "report.html")
        write_recording(folder, options.results)
        started = time.perf_counter()
        analyze = [sys.executable, "-m", "headroom_probes.cli", "analyze", folder, "--no-cache"]
        subprocess.run([*analyze, "--html", file], check=True, stdout=subprocess.DEVNULL)
        print(f"Analyze and write: {time.perf_counter() - started:.1f} s, {file.stat().st_size / 1e6:.1f} MB")
        browser = playwright.chromium.launch(executable_path=chromium)
        visits = [visit(browser, file, options.results) for _ in range(options.runs)]
    for name, times in zip(
        ("Open", "Open, in the page's CPU time", *STEPS), zip(*visits, strict=True), strict=True
    ):
        print(f"{name}: {statistics.median(times):.2f} s (slowest {max(times):.2f} s)")


if __name__ == "__main__":
    main()
