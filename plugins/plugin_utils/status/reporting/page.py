"""The status as one HTML file that needs no network."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from ....module_utils.memory import collecting_seldom
from ... import fleet as fleets
from ...clock import now
from ...words import moment
from ..content import Content
from ..shapes import FleetKeys
from ..view import page_view
from .output import publish

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("parts.js", "search.js", "details.js", "page.js")  # one script on the page, in this order


@collecting_seldom()
def write_page(path: str | Path, *, cluster: str, fleet: FleetKeys, **content: Any) -> None:
    """`fleet` is plain, and `content` has the fields of `Content`."""
    view = page_view(fleets.read(fleet), Content(**content))
    script = "\n".join(map(_asset, _SCRIPTS))
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["moment"] = moment
    page = environment.from_string(_asset("page.html.j2")).render(
        view,
        cluster=cluster,
        drawn=now(),
        style=_asset("page.css"),
        script=script,
        # The page's policy lets only this script run.
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    publish(path, page.lstrip(), "quorate_report")


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")
