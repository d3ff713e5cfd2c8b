"""What tells one holder of the cluster's lease from all others."""

from __future__ import annotations

from typing import TypedDict


class Token(TypedDict):
    number: int  # rises with each holder
    nonce: str  # tells a ledger from its copies
