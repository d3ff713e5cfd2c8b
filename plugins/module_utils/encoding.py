"""JSON in base64, which neither Ansible's templating nor its masking of secrets alters."""

from __future__ import annotations

import base64
import json
from typing import Any


def encoded(value: object) -> str:
    return base64.b64encode(json.dumps(value).encode()).decode()


def decoded(text: str) -> Any:
    return json.loads(base64.b64decode(text))
