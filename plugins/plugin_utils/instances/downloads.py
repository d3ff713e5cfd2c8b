"""Reads an `image` that is a URL. From here on it goes by the name of its file in a pool."""

from __future__ import annotations

import hashlib
import re
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.host.protocol import Keys

_DIGITS = {"sha256": 64, "sha384": 96, "sha512": 128}
_PACKED = (".bz2", ".gz", ".ova", ".tar", ".tgz", ".xz", ".zip", ".zst")


class Download(NamedTuple):
    url: str
    checksum: str  # as get_url takes it

    def __str__(self) -> str:
        """The query may hold a token."""
        return urlsplit(self.url)._replace(query="", fragment="").geturl()

    @property
    def file_name(self) -> str:
        """It holds a hash of the checksum, so a file of this name is this image."""
        path = PurePosixPath(re.sub(r"[^A-Za-z0-9._/]+", "-", urlsplit(self.url).path))
        digits = hashlib.sha256(self.checksum.encode()).hexdigest()[:16]
        return f"{path.stem.strip('.-')[:80] or 'image'}-{digits}{path.suffix[:10]}"


def take_from(requests: dict[str, Keys]) -> dict[str, Download]:
    """By file name, which replaces the URL in each request."""
    downloads = {}
    for name, request in requests.items():
        if checksum := request.pop("image_checksum", None):
            path = f"quorate_instances[{name}]"
            download = Download(_url(request.get("image", ""), path), _checksum(checksum, f"{path}.image_checksum"))
            request["image"] = download.file_name
            downloads[download.file_name] = download
    return downloads


def _url(image: str, path: str) -> str:
    """No error quotes it, as it may hold a secret."""
    try:
        parts = urlsplit(image)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https", "ftp") or not parts.hostname:
        raise InputError(f"{path}.image", "it is no http, https or ftp URL; write one, or remove image_checksum")
    if parts.username:
        raise InputError(f"{path}.image", "its URL holds a login; put that in root's .netrc on the hosts")
    if (ending := PurePosixPath(parts.path).suffix.lower()) in _PACKED:
        raise InputError(
            f"{path}.image",
            f"a {ending} file is compressed or an archive, and cannot boot; give the URL of a disk image",
        )
    return image


def _checksum(given: str, path: str) -> str:
    named, _colon, digits = "".join(given.lower().split()).rpartition(":")
    kind = next((kind for kind, length in _DIGITS.items() if length == len(digits)), None)
    if not kind or named.replace("-", "") not in ("", kind) or not re.fullmatch("[0-9a-f]+", digits):
        raise InputError(
            path, f"{values.shown(given)} is no checksum; write sha256: or sha512:, and then its 64 or 128 hex digits"
        )
    return f"{kind}:{digits}"
