#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _host_process
short_description: The module _host with only the process provider (private)
description:
  - Private to the roles of this collection. Its request and reply may change in any release.
  - It leaves out the files of other providers, which Ansible would read once in each run and send with each call.
author: Quorate maintainers (!UNKNOWN)
options:
  request:
    description: What to look at and what to do, as JSON text. A request without a token changes nothing.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Look at a host
  quorate.cluster._host_process:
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

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.zip_import import compile_once


def main() -> None:
    module = AnsibleModule({"request": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True)
    compile_once()
    from ..module_utils.host.module import answer
    from ..module_utils.providers.process.provider import ProcessProvider

    answer(module, {ProcessProvider.NAME: lambda: ProcessProvider})


if __name__ == "__main__":
    main()
