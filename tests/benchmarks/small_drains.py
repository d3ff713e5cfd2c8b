"""Drains small, crowded fleets, and puts each refusal to an exhaustive search: small_drains.py [FLEETS [FIRST_SEED]]"""

import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ansible.plugins.loader import filter_loader, init_plugin_loader

from support.checkout import COLLECTIONS
from support.referee import Referee
from support.small_drains import can_be_drained, crowded_fleet


def main(count=2000, first=0):
    init_plugin_loader([str(COLLECTIONS)])
    drain = filter_loader.get("quorate.cluster.plan_evacuation").j2_function
    outcomes, seconds, missed = Counter(), [], []
    for seed in range(first, first + count):
        fleet, start = crowded_fleet(seed), time.process_time()
        plan = drain(fleet, ["h0"])
        seconds.append(time.process_time() - start)
        referee = Referee(fleet, avoid=["h0"]).play(plan)
        if plan["complete"]:
            twice = len({step["instance"] for step in referee.steps}) < len(referee.steps)
            outcomes["planned, with a guest moved twice" if twice else "planned"] += 1
        elif can_be_drained(fleet):
            missed.append(seed)
        else:
            outcomes["rightly refused"] += 1
    print(*(f"{name}: {number}" for name, number in sorted(outcomes.items())), sep="\n")
    print(f"refused though a plan exists: {len(missed)} (target: 0) {missed or ''}")
    print(f"CPU time of a drain: mean {1000 * sum(seconds) / count:.0f} ms, most {1000 * max(seconds):.0f} ms")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
