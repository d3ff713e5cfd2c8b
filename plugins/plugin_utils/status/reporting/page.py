"""The status as one HTML file that needs no network."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from ... import fleet as fleets
from ...clock import now
from ...master.election.verdict import Verdict
from ...planning.answers import Finding
from ...planning.plan import Plan, RollingPlan
from ..shapes import FleetKeys, HistoryEntry, Refused
from ..view import page_view
from .output import publish

_ASSETS = Path(__file__).parent / "assets"


def write_page(
    path: str | Path,
    *,
    cluster: str,
    fleet: FleetKeys,
    findings: Sequence[Finding],
    history: Sequence[HistoryEntry],
    plan: Plan | RollingPlan | None = None,
    requests: Mapping[str, fleets.Keys] | None = None,
    master: Mapping[str, Verdict] | None = None,
    unplaced: Sequence[Refused] = (),
) -> None:
    """`fleet` is plain, and as it is before `plan`. `requests` size what that creates. `master`: verdicts by name."""
    view = page_view(fleets.read(fleet), findings, history, plan, requests or {}, master or {}, unplaced)
    script = _asset("page.js")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["moment"] = lambda moment: f"{moment[:10]} {moment[11:16]} UTC"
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
