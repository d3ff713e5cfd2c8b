"""The body of the modules that carry the agent to a host."""

from __future__ import annotations

import base64
import json
from typing import Any

from ..providers.base import Providers
from .agent import handle_in_time


def answer(module: Any, providers: Providers) -> None:
    """`module` is an AnsibleModule with the option `request`."""
    request = json.loads(module.params["request"])
    if module.check_mode and request.get("token"):
        module.fail_json(msg="a request with a token changes the host, so it cannot run in check mode")
    reply = handle_in_time(request, providers)
    changed = any(result["ok"] for result in reply["results"])
    text = base64.b64encode(json.dumps(reply).encode()).decode()
    module.exit_json(changed=changed, ready=not (reply["error"] or reply["refused"]), reply=text)
