"""Draws docs/status.png from an invented fleet. It looks best with Debian's fonts-inter installed."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ansible.plugins.loader import init_plugin_loader

from support.browser import chromium, visit
from support.checkout import COLLECTIONS, ROOT
from support.invented import bad_night

WIDTH = 1290


def draw(path):
    from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.page import write_page

    write_page(path, **bad_night())
    with chromium() as browser:
        page = visit(browser, path, width=WIDTH, height=1400, device_scale_factor=1.5)
        page.click(".chips li:has-text('web2')")
        top_of_groups = page.locator("#groups").bounding_box()["y"]
        shown = {"x": 0, "y": 0, "width": WIDTH, "height": top_of_groups}
        page.screenshot(path=ROOT / "docs" / "status.png", clip=shown)


if __name__ == "__main__":
    init_plugin_loader([str(COLLECTIONS)])
    with tempfile.TemporaryDirectory() as folder:
        draw(Path(folder) / "status.html")
