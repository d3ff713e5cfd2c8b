"""Times compact_status, copy included: 100,000 members within 1 s, and ten times as many in twelve times that."""

import json
import random
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ansible.plugins.loader import filter_loader, init_plugin_loader

from support.checkout import COLLECTIONS

RUNS = 5


def status_of(members):
    """Roles of 100 members, with a tenth of the roles and three tenths of the members marked."""
    chance = random.Random(members)

    def member(number):
        detail = {"lastKnownContainerState": "running", "lastConfiguredContainer": f"containerd://{number}"}
        pod = "" if chance.random() < 0.3 else f"pod-{number}"
        return {"pod": pod, "service": f"s-{number}", "state": "configured", "nodeID": number, "stateDetail": detail}

    def role(first):
        name = "" if chance.random() < 0.1 else f"set-{first}"
        return {"id": f"r{first}", "statefulSet": name, "members": [member(first + n) for n in range(100)]}

    return json.loads(json.dumps({"roles": [role(first) for first in range(0, members, 100)]}))


def seconds(compact, status):
    started = time.process_time()
    result = compact(status)
    spent = time.process_time() - started
    assert 0 < len(result["roles"]) < len(status["roles"])
    return spent


def main():
    init_plugin_loader([str(COLLECTIONS)])
    compact = filter_loader.get("quorate.cluster.compact_status").j2_function
    statuses = map(status_of, (100_000, 1_000_000))
    small, large = (min(seconds(compact, status) for _ in range(RUNS)) for status in statuses)
    print(f"compact_status, best of {RUNS} in CPU time")
    print(f"    100,000 members  {small:.2f} s  (target: 1 s)")
    print(f"  1,000,000 members  {large:.2f} s, {large / small:.1f} times as long  (target: 12 times)")
    return small > 1 or large > 12 * small


if __name__ == "__main__":
    sys.exit(main())
