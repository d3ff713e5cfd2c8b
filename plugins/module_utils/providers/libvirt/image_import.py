"""Gives a fetched image its place: on this host, or in a shared folder, where root may have no right to write."""

from __future__ import annotations

import os
import secrets

from ...errors import present
from ...host.protocol import Order
from .context import HostContext
from .storage import access, images


def import_image(context: HostContext, order: Order) -> None:
    """It gets its name only once it is whole."""
    image, pool, fetched = order["instance"]["image"], order["instance"]["storage"], order["file"]
    context.list_for_removal(order["uuid"], [fetched])
    try:
        if pool:
            store = context.storage.store_for_new_disks(pool)
            whole = os.path.join(present(store.folder), f"{image}.{secrets.token_hex(4)}.part")
            context.list_for_removal(order["uuid"], [whole])
            store.create(whole, "raw", 0)
            images.copy_bytes(fetched, whole)
        else:
            whole = fetched
        images.flush(whole)
        access.attempt(os.rename, whole, os.path.join(os.path.dirname(whole), image))
    finally:
        context.remove_listed(order["uuid"])
