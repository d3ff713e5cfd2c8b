"""The pages of the manual, and their blocks of code."""

import re
import textwrap

from .checkout import ROOT

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
ALL_PAGES = [README, *PAGES, *sorted(ROOT.glob("roles/*/README.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [textwrap.dedent(text) for found, text in FENCED.findall(page.read_text()) if found == language]
