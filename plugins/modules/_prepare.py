#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _prepare
short_description: Take one step of the job prepare on one host (private)
description:
  - Private to the roles of this collection. Its request and reply may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  request:
    description: The step, and what the host should be, as JSON in base64.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Let the job call this module
  ansible.builtin.import_role:
    name: quorate.cluster.prepare
"""

RETURN = r"""
outcome:
  description: What was done and seen, as JSON in base64, which neither templating nor the masking of secrets alters.
  returned: always
  type: str
"""

from ansible.module_utils import distro
from ansible.module_utils.basic import AnsibleModule

from ..module_utils.encoding import decoded, encoded
from ..module_utils.prepare.agent import handle


def main() -> None:
    module = AnsibleModule({"request": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True)
    outcome = handle(decoded(module.params["request"]), (distro.id(), distro.like()), module.check_mode)
    module.exit_json(changed=bool(outcome["changes"]), outcome=encoded(outcome))


if __name__ == "__main__":
    main()
