#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: master_vote_info
short_description: Ask a voter who the master is
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Reads the host's record of one master. It takes no lock, changes nothing, and does not look at the service.
  - A host without a record casts no vote, and its RV(master) is null. A damaged record fails the task.
  - A host that hangs counts as unreachable, 25 s after C(quorate_observe_timeout) has passed.
  - One voter may be out of date. Give all answers to P(quorate.cluster.master_votes#filter).
options:
  name:
    description: The master's name. Defaults to the one in C(quorate_master), or else to V(default).
    type: str
  state_dir:
    description: Where the host keeps its records. Defaults to C(quorate_state_dir), or else to V(/var/lib/quorate).
    type: path
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Can return what has changed.
    support: none
seealso:
  - plugin: quorate.cluster.master_votes
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Ask each voter
  quorate.cluster.master_vote_info:
    name: db
  register: vote
  ignore_unreachable: true

- name: Tally the answers
  ansible.builtin.debug:
    msg: "{{ dict(voters | zip(voters | map('extract', hostvars, 'vote'))) | quorate.cluster.master_votes(voters) }}"
  vars:
    voters: "{{ groups.quorate_voters }}"
  run_once: true
"""

RETURN = r"""
exists:
  description: Whether the host has a record.
  type: bool
  returned: success
master:
  description: The master that this voter last recorded, or null.
  type: str
  returned: success
  sample: db2
epoch:
  description: The epoch in which it was recorded.
  type: int
  returned: success
  sample: 4
promised:
  description: The highest epoch of an open promise. With none open, it equals RV(epoch).
  type: int
  returned: success
  sample: 4
promises:
  description: The open promises, each with its C(epoch) and C(candidate).
  type: list
  elements: dict
  returned: success
voters:
  description: The recorded voters.
  type: list
  elements: str
  returned: success
  sample: [db1, db2, db3]
cluster:
  description: The cluster that the record belongs to, or null.
  type: str
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import values
from ..module_utils.errors import QuorateError
from ..module_utils.voter.record import Record
from ..module_utils.voter.store import DEFAULT_NAME, DEFAULT_STATE_DIR, Store


def main() -> None:
    module = AnsibleModule({"name": {"type": "str"}, "state_dir": {"type": "path"}}, supports_check_mode=True)
    try:
        name = values.name(module.params["name"] or DEFAULT_NAME, "name")
        found = Store(module.params["state_dir"] or DEFAULT_STATE_DIR, name, None).read()
    except QuorateError as error:
        module.fail_json(msg=str(error))
    record = found or Record("", ())
    module.exit_json(
        changed=False,
        exists=bool(found),
        cluster=record.cluster or None,
        voters=list(record.voters),
        promises=[{"epoch": promise.epoch, "candidate": promise.candidate} for promise in record.promises],
        **record.answer(),
    )


if __name__ == "__main__":
    main()
