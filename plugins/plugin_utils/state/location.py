"""What each kind of store must say about itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from ...module_utils.ledger.store import Store
from ..config.variables import Variables


@dataclass(frozen=True)
class Location(ABC):
    """Where a cluster's ledger is. It holds no secret, and prints as a value for quorate_ledger."""

    kind: ClassVar[str]
    cluster: str

    @classmethod
    @abstractmethod
    def parse(cls, address: str, cluster: str, path: str) -> Location | None:
        """None if the address is of another kind."""

    @abstractmethod
    def open(self, variables: Variables) -> Store:
        """Take credentials and connection settings from the variables."""

    @abstractmethod
    def __str__(self) -> str: ...

    def on_controller(self, variables: Variables) -> bool:
        return False
