"""Starts the lab's namespaces and network, and ends them."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from lab.harness import wait_until

from . import site


@contextmanager
def running_lab():
    """Gives the folder of a lab whose machines have no disks yet. It ends with this process, however that dies."""
    assert os.geteuid() == 0 and (site.IMAGE / "built").exists(), "run make test-stock, as root"
    folder = Path(tempfile.mkdtemp(prefix="quorate-stock-"))
    site.write(folder)
    command = [folder / "machines.sh", "run"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd="/", start_new_session=True) as process:
        wait_until(lambda: (folder / "ready").exists() or process.poll() is not None, "the controller")
        assert process.poll() is None, "the lab did not start"
        site.write_entrances(folder, _only_child(_only_child(process.pid)))
        yield folder


def _only_child(pid):
    return int(subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=True).stdout)
