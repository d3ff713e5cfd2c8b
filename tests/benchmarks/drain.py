"""Times a drain of 12 real guests beside a bare loop of `virsh migrate`, two at once, in one lab. It needs root."""

import contextlib
import io
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lab.harness import Lab

GUESTS, REPEATS, LIMIT = 12, 3, 1.75


def measure(lab):
    names = [lab.guest(f"vm{number}", "h1").name for number in range(GUESTS)]
    lab.play("adopt").succeeded()

    def by_hand(source, target):
        migrate = (
            f"virsh -q migrate --live --p2p --persistent --undefinesource --unsafe {{}} qemu+ssh://{target}/system"
        )
        lab.on(source, f"xargs -P2 -I{{}} {migrate}", stdin="\n".join(names))

    def drain(source):
        lab.job("drain", target=source).succeeded()

    def timed(act, *arguments):
        start = time.monotonic()
        act(*arguments)
        return time.monotonic() - start

    for _ in range(REPEATS):
        bare = (timed(by_hand, "h1", "h2") + timed(by_hand, "h2", "h1")) / 2
        job = timed(drain, "h1")
        assert all(lab.guest(name).running_on() == ["h2"] for name in names)
        lab.job("restore", target="h1").succeeded()
        assert all(lab.guest(name).running_on() == ["h1"] for name in names)
        yield bare, job


def main():
    with contextlib.redirect_stdout(io.StringIO()), Lab(hosts=2) as lab:
        rounds = list(measure(lab))
    for bare, job in rounds:
        print(f"virsh: {bare:.1f} s, drain: {job:.1f} s")
    ratio = statistics.median(job / bare for bare, job in rounds)
    print(f"a drain takes {ratio:.2f} times as long as virsh, limit {LIMIT}: {'met' if ratio <= LIMIT else 'MISSED'}")
    return int(ratio > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
