# GNU General Public License v3.0 or later (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  ledger:
    description:
      - Where the cluster's ledger is. A file's path, C(host:/path) for a file reached over SSH, or
        C(etcd://a:2379,b:2379).
      - Defaults to the variable C(quorate_ledger), then to C(quorate/<cluster>.db) in the user's XDG state folder.
    type: str
  cluster:
    description:
      - The cluster's name. Defaults to the variable C(quorate_cluster), then to V(default).
    type: str
  etcd:
    description:
      - How to log in to etcd. Defaults to the variable C(quorate_etcd).
      - A key that is left out is read from the environment, such as C(QUORATE_ETCD_PASSWORD).
    type: dict
    suboptions:
      ca_cert:
        description: The file of the authority that signed the members' certificates. It turns TLS on.
        type: path
      client_cert:
        description: The file of this client's certificate. It turns TLS on.
        type: path
      client_key:
        description: The file of this client's key, unless the certificate's file holds it.
        type: path
      username:
        description: The etcd user.
        type: str
      password:
        description: That user's password. Prefer the variable or the environment, which no log shows.
        type: str
      timeout:
        description: Seconds to wait for a member that can serve; 30 unless given.
        type: float
notes:
  - Runs on the controller, whichever host the task is for.
"""

    READS = r"""
options: {}
attributes:
  check_mode:
    description: Changes nothing, and takes no lease.
    support: full
  diff_mode:
    description: Has no difference to show.
    support: N/A
"""
