#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _heal
short_description: Try to reach silent hosts, or keep a voter's share of the record of heal (private)
description:
  - Private to the roles of this collection. Its request and reply may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  request:
    description: The endpoints to connect to, or an order for the record, as JSON in base64.
    type: str
"""

EXAMPLES = r"""
- name: Only answer
  quorate.cluster._heal:
"""

RETURN = r"""
reply:
  description: As JSON in base64.
  returned: if there was a request
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import deadline, register
from ..module_utils.encoding import decoded, encoded
from ..module_utils.errors import QuorateError
from ..module_utils.voter.probe import reach


def main() -> None:
    module = AnsibleModule({"request": {"type": "str"}}, supports_check_mode=True)
    if not module.params["request"]:
        module.exit_json(changed=False)
    request = decoded(module.params["request"])
    order = request.get("order")
    if module.check_mode and order and order["op"] != "read":
        module.fail_json(msg="this order changes the host, so it cannot run in check mode")
    try:
        reply = deadline.within(
            request["deadline"], lambda: register.handle(order) if order else reach(request["endpoints"])
        )
    except (QuorateError, deadline.Overdue) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, reply=encoded(reply))


if __name__ == "__main__":
    main()
