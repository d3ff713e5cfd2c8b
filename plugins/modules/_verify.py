#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _verify
short_description: Run the trials of the job verify on one host (private)
description:
  - Private to the roles of this collection. Its request and reply may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  requests:
    description: Each is one trial, as JSON in base64.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Run no trial
  quorate.cluster._verify:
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
from ..module_utils.zip_import import compile_once


def main() -> None:
    options = {"requests": {"type": "list", "elements": "str", "required": True, "no_log": True}}
    module = AnsibleModule(options, supports_check_mode=True)
    compile_once()
    from ..module_utils.trials.agent import handle

    outcomes = handle([decoded(text) for text in module.params["requests"]])
    module.exit_json(changed=False, replies=[encoded(outcome) for outcome in outcomes])


if __name__ == "__main__":
    main()
