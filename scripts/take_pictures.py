"""Takes the pictures of the page that the docs show, from the demo, in headless Chromium."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SHARPNESS = 2


def demo_page(folder: Path) -> Path:
    for arguments in (["demo", "--output", "recording"], ["analyze", "recording", "--html", "report.html"]):
        command = [sys.executable, "-m", "headroom_probes.cli", *arguments]
        subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)
    return folder / "report.html"


def visit(browser: Browser, address: str, width: int, height: int) -> Page:
    page = browser.new_page(viewport=ViewportSize(width=width, height=height), device_scale_factor=SHARPNESS)
    page.goto(address)
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=IMAGES, help="the folder for the pictures")
    output = parser.parse_args().output
    chromium = shutil.which("chromium") or sys.exit("This needs chromium on PATH.")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        address = demo_page(Path(scratch)).as_uri()
        browser = playwright.chromium.launch(executable_path=chromium)
        visit(browser, address, 1040, 560).screenshot(path=output / "report.png")
        page = visit(browser, f"{address}#dimension=errors&verdict=lost", 1320, 700)
        page.click("#list a")
        page.screenshot(path=output / "result.png")
    print(f"Wrote report.png and result.png in {output}")


if __name__ == "__main__":
    main()
