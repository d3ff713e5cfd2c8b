"""Guests of libvirt."""

from __future__ import annotations

from ..base import Provider
from . import spec


class LibvirtProvider(Provider):
    check_spec = staticmethod(spec.check)
    needs = staticmethod(spec.needs)
