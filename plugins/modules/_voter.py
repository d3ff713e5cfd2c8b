#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _voter
short_description: Carry out a master job's orders on one voter (private)
description:
  - Private to the roles of this collection. Its request and reply may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  request:
    description: For each named master, its settings and one order, as JSON in base64.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Give no order
  quorate.cluster._voter:
    request: e30=
"""

RETURN = r"""
reply:
  description: Each master's reply, as JSON in base64, which neither templating nor the masking of secrets alters.
  returned: always
  type: str
"""

import base64
import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.voter.agent import READ_ONLY, handle


def main() -> None:
    module = AnsibleModule({"request": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True)
    request = json.loads(base64.b64decode(module.params["request"]))
    changes = any(order["op"] not in READ_ONLY for _settings, order in request.values())
    if module.check_mode and changes:
        module.fail_json(msg="this order changes the host, so it cannot run in check mode")
    replies = {name: handle(settings, order) for name, (settings, order) in request.items()}
    module.exit_json(changed=changes, reply=base64.b64encode(json.dumps(replies).encode()).decode())


if __name__ == "__main__":
    main()
