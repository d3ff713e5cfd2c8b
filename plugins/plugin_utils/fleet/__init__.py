"""The model of a fleet, and its one reader."""

from . import canonical
from .model import Fleet, Group, Host, Instance, Keys
from .reader import AsTyped, read, read_request, read_requests

__all__ = [
    "AsTyped",
    "Fleet",
    "Group",
    "Host",
    "Instance",
    "Keys",
    "canonical",
    "read",
    "read_request",
    "read_requests",
]
