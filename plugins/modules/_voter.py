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
  requests:
    description: Each is one master's settings and one order, as JSON in base64.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Give no order
  quorate.cluster._voter:
    requests: []
"""

RETURN = r"""
replies:
  description: One for each request, as JSON in base64, which neither templating nor the masking of secrets alters.
  returned: always
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.encoding import decoded, encoded
from ..module_utils.voter.agent import handle
from ..module_utils.voter.protocol import READ_ONLY, Request


def main() -> None:
    options = {"requests": {"type": "list", "elements": "str", "required": True, "no_log": True}}
    module = AnsibleModule(options, supports_check_mode=True)
    requests: list[Request] = [decoded(text) for text in module.params["requests"]]
    changes = any(request["order"]["op"] not in READ_ONLY for request in requests)
    if module.check_mode and changes:
        module.fail_json(msg="this order changes the host, so it cannot run in check mode")
    replies = [handle(request["settings"], request["order"], request.get("deadline")) for request in requests]
    changed = any(request["order"]["op"] not in (*READ_ONLY, "remember") for request in requests)
    module.exit_json(changed=changed, replies=[encoded(its) for its in replies])


if __name__ == "__main__":
    main()
