#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: fence
short_description: Switch a host's power through a fence agent, and confirm it
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Calls a ClusterLabs fence agent with an explicit C(off) or C(on), and then with C(status).
    The task succeeds only if the status confirms the change. It never reboots a host.
  - It refuses a fabric fence agent, such as C(fence_scsi), which leaves the host running.
  - With C(fence_sbd) it confirms once the message has stayed on the disks for as long as the host's watchdog may
    take. That needs root, and cannot switch a host on.
  - Run it on a machine that reaches the power switch, not on the host to be fenced.
requirements:
  - The fence agent, for example from the package C(fence-agents).
attributes:
  check_mode:
    description: Reads the status, and reports whether the power would change.
    support: full
  diff_mode:
    description: Shows no difference.
    support: none
options:
  agent:
    description:
      - The agent's name, looked up on C(PATH) and in the C(sbin) folders, or its path.
      - V(manual) runs nothing, and takes O(confirmed) as the answer.
    type: str
    required: true
  options:
    description:
      - A mapping of the agent's settings, as its manual names them under "STDIN parameters". C(action) is refused.
      - They reach the agent on its standard input. They are neither logged nor shown, so the task needs no C(no_log).
    type: raw
  state:
    description:
      - The power to bring the host to. V(status) only reads it.
      - V(validate) only makes sure that the agent is installed, and is no fabric fence agent.
    type: str
    choices: ["off", "on", status, validate]
    default: "off"
  confirmed:
    description: With O(agent=manual), your word that you have switched the power by hand. Other agents ignore it.
    type: bool
    default: false
  timeout:
    description: Seconds for the switch and the status together, after which the agent is killed and the task fails.
    type: float
    default: 120
"""

EXAMPLES = r"""
- name: Switch kvm2 off over IPMI
  quorate.cluster.fence:
    agent: fence_ipmilan
    options:
      ip: kvm2-bmc.example.org
      username: admin
      password: "{{ vault_bmc_password }}"
      lanplus: true
  delegate_to: localhost

- name: Check each host's fence, if that is one mapping, before it is needed
  quorate.cluster.fence:
    agent: "{{ quorate_fence.agent }}"
    options: "{{ quorate_fence.options }}"
    state: status
  delegate_to: "{{ quorate_fence.via | default('localhost') }}"
"""

RETURN = r"""
state:
  description: The power as last read, V(on) or V(off).
  type: str
  returned: success, unless O(state=validate)
  sample: "off"
sbd:
  description:
    - C(wait) is the seconds from the message to the confirmation. C(slots) has the host's slot by each disk's UUID.
    - With this, V(off) means that the host was told to stop, and not that its power was seen to be off.
  type: dict
  returned: success, if the agent is C(fence_sbd)
unavailable:
  description: Whether this machine lacks the agent or SBD's disks, so that another might succeed.
  type: bool
  returned: failure
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.errors import QuorateError, Unavailable
from ..module_utils.fence import DEFAULT_TIMEOUT, MANUAL, STATES, check_fence, power, validate
from ..module_utils.sbd import CANNOT_SWITCH_ON


class DiscreetModule(AnsibleModule):
    """Keeps the options out of logs and results.

    no_log would also blank every "1", "admin" and host name that occurs among them, wherever it stands in the output.
    """

    def log(self, msg: str, log_args: Any = None) -> None:
        """Ansible would write the arguments to the system's log."""

    def exit_json(self, **result: Any) -> None:
        super().exit_json(**result, invocation=self._invocation())

    def fail_json(self, msg: str, **result: Any) -> None:
        super().fail_json(msg, **result, invocation=self._invocation())

    def _invocation(self) -> dict[str, Any]:
        return {"module_args": {key: self.params.get(key) for key in ("state", "confirmed", "timeout")}}


def run(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    fence = check_fence({key: params[key] for key in ("agent", "options", "timeout")}, "fence")
    state, timeout = params["state"], fence["timeout"]
    if state == "validate":
        facts = validate(fence["agent"], fence["options"], timeout)
        return {"changed": False, **({"sbd": facts} if facts else {})}
    if check_mode and fence["agent"] != MANUAL:
        found = power(fence["agent"], fence["options"], "status", timeout)
        if state == "on" and "sbd" in found:
            raise QuorateError(CANNOT_SWITCH_ON)
        return {**found, "changed": state not in ("status", found["state"])}
    return power(fence["agent"], fence["options"], state, timeout, params["confirmed"])


def main() -> None:
    module = DiscreetModule(
        argument_spec={
            "agent": {"type": "str", "required": True},
            "options": {"type": "raw"},
            "state": {"type": "str", "choices": [*STATES, "validate"], "default": "off"},
            "confirmed": {"type": "bool", "default": False},
            "timeout": {"type": "float", "default": DEFAULT_TIMEOUT},
        },
        supports_check_mode=True,
    )
    try:
        module.exit_json(**run(module.params, module.check_mode))
    except QuorateError as error:
        module.fail_json(str(error), unavailable=isinstance(error, Unavailable))


if __name__ == "__main__":
    main()
