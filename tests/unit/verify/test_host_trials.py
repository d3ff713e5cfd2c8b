"""The trials that need no libvirt."""

import os

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.trials import boot, listener
from support.servers import wait_until


def is_refused(port):
    try:
        listener.call("127.0.0.1", port, "one", 5)
    except QuorateError as error:
        return "refused" in str(error)
    return False


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_listener_ends_for_its_own_run_for_the_next_one_or_in_time(tmp_path):
    host = str(tmp_path)
    port = listener.start(host, "one", [0], 60)
    assert not listener.stop(host, "two")
    listener.call("127.0.0.1", port, "one", 5)
    assert listener.start(host, "two", [port], 60) == port
    with pytest.raises(QuorateError, match="another machine or program"):
        listener.call("127.0.0.1", port, "one", 5)
    assert listener.stop(host, "two") and is_refused(port) and not listener.stop(host, "two")
    port = listener.start(host, "one", [0], 0.1)
    wait_until(lambda: is_refused(port), "the listener's end")


@pytest.mark.parametrize(
    ("default", "settings", "starts"),
    [
        ('"start"', None, True),
        ('"ignore"', None, False),
        ('"start"', "#ON_BOOT=ignore", True),
        ('"start"', "ON_BOOT='ignore' # as the manual asks", False),
        ('"ignore"', "ON_BOOT=ignore\nexport ON_BOOT=start", True),
    ],
)
def test_on_boot_is_read_as_the_script_reads_it(default, settings, starts, tmp_path, monkeypatch):
    script, file = tmp_path / "libvirt-guests.sh", tmp_path / "settings"
    script.write_text(f'initconfdir="/etc/sysconfig"\nON_BOOT={default}\n')
    if settings:
        file.write_text(settings)
    monkeypatch.setattr(boot, "SCRIPTS", [os.fspath(script)])
    monkeypatch.setattr(boot, "UPSTREAM_SETTINGS", os.fspath(file))
    monkeypatch.setattr(boot, "_is_switched_off", lambda: False)
    assert ("fault" in boot.boot({"seconds": 30})) == starts
