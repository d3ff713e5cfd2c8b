#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: rtt_info
short_description: Measure round trips from a host to its peers
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Times TCP handshakes with all peers at once, and sends no data. It needs no root, and ends by O(deadline).
  - A peer that does not answer is a result, with a null round trip. So is one that refuses the connection, because a
    firewall on the way may have sent the refusal.
attributes:
  check_mode:
    description: Probes as usual, which changes nothing.
    support: full
  diff_mode:
    description: Has no difference to show.
    support: N/A
options:
  peers:
    description:
      - At most 512 peers. Each is a name, an address, C(address:port), or a mapping with any of C(name), C(address),
        C(port) and C(accept_refusal), which lets a refused connection count as a round trip.
      - A host of the inventory is probed at its C(quorate_probe), or else where Ansible connects to it.
      - The O(source) itself is left out, so a whole group may be given.
    type: raw
    required: true
  source:
    description: This host's name in the samples. Defaults to its name in the inventory.
    type: str
  port:
    description: The port of each peer that is given without one. Defaults to the inventory's, then to 22.
    type: int
  count:
    description: Handshakes with each peer, at most 100. The shortest counts. Each may take 2 seconds.
    type: int
    default: 3
  deadline:
    description: Seconds for everything, look-ups of names included; at most 600.
    type: float
    default: 5
seealso:
  - plugin: quorate.cluster.fit_coordinates
    plugin_type: filter
  - module: quorate.cluster.coordinate
"""

EXAMPLES = r"""
- name: Probe the other hosts of a small cluster
  quorate.cluster.rtt_info:
    peers: "{{ groups.quorate_hosts }}"
  register: probed

- name: Probe two services
  quorate.cluster.rtt_info:
    peers:
      - db.example.org:5432
      - {name: cache, address: 192.0.2.7, port: 6379}
    deadline: 2
"""

RETURN = r"""
samples:
  description: One for each peer, in order, as P(quorate.cluster.fit_coordinates#filter) takes them.
  type: list
  elements: dict
  returned: success
  contains:
    source:
      description: This host.
      type: str
    target:
      description: The peer's name.
      type: str
    rtt_ms:
      description: The shortest round trip in milliseconds, or null if there was none.
      type: float
    error:
      description: Why there was none.
      type: str
      returned: when the probe failed
      sample: "192.0.2.7 port 22: no answer"
unreached:
  description: The peers whose probe failed.
  type: list
  elements: str
  returned: success
"""

import socket
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import probe
from ..module_utils.errors import QuorateError


def run(params: dict[str, Any]) -> dict[str, Any]:
    samples = probe.measure(
        params["source"] or socket.gethostname(),
        probe.read_peers(params["peers"], "rtt_info.peers"),
        probe.DEFAULT_PORT if params["port"] is None else probe.read_port(params["port"], "rtt_info.port"),
        probe.read_count(params["count"], "rtt_info.count"),
        probe.read_deadline(params["deadline"], "rtt_info.deadline"),
    )
    return {"samples": samples, "unreached": [sample["target"] for sample in samples if sample["rtt_ms"] is None]}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "peers": {"type": "raw", "required": True},
            "source": {"type": "str"},
            "port": {"type": "int"},
            "count": {"type": "int", "default": probe.DEFAULT_COUNT},
            "deadline": {"type": "float", "default": probe.DEFAULT_DEADLINE},
        },
        supports_check_mode=True,
    )
    try:
        module.exit_json(changed=False, **run(module.params))
    except QuorateError as error:
        module.fail_json(str(error))


if __name__ == "__main__":
    main()
