#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _host
short_description: Observe a host, or carry out a job's orders on it (private)
description:
  - Private to the roles of this collection. Its request and reply may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  request:
    description: What to look at and what to do, as JSON text. A request without a token changes nothing.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Look at a host
  quorate.cluster._host:
    request: ' {"name": "kvm1", "state_dir": "/var/lib/quorate", "provider": "process"}'
"""

RETURN = r"""
reply:
  description: The reply's JSON in base64, which neither templating nor the masking of secrets alters.
  returned: always
  type: str
ready:
  description: Whether the host could be observed.
  returned: always
  type: bool
"""

import base64
import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host.agent import handle


def main() -> None:
    module = AnsibleModule({"request": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True)
    request = json.loads(module.params["request"])
    if module.check_mode and request.get("token"):
        module.fail_json(msg="a request with a token changes the host, so it cannot run in check mode")
    reply = handle(request)
    changed = any(result["ok"] for result in reply["results"])
    text = base64.b64encode(json.dumps(reply).encode()).decode()
    module.exit_json(changed=changed, ready=bool(reply["observation"]), reply=text)


if __name__ == "__main__":
    main()
