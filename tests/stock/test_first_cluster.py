"""The manual's first page, word for word, on hosts that have no libvirt."""

import hashlib
import subprocess
import sys

import pytest
import yaml
from lab.harness import LinuxGuest, write_linux_image
from stock.harness import checks, site, storage

from support import manual, playbook
from support.checkout import ROOT

PAGE = ROOT / "docs/first-cluster.md"


def serve(lab, folder):
    """Packages and the image, from the controller. The server ends with the lab."""
    folder.mkdir()
    (folder / "debian").symlink_to(site.BARE / "debian")
    write_linux_image(folder / "linux.img")
    command = [lab.folder / "enter", sys.executable, "-m", "http.server", "-b", site.CONTROLLER, "-d", folder, "80"]
    with (folder / "requests").open("w") as log:
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    return f"http://{site.CONTROLLER}/linux.img", hashlib.sha256((folder / "linux.img").read_bytes()).hexdigest()


def type_in(lab, line):
    environment = {**playbook.environment(lab.story), **lab.ansible_environment, "ANSIBLE_CALLBACK_PLUGINS": ""}
    command = [lab.folder / "enter", "env", "-C", lab.story, "bash", "-ec", line]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    print(line, done.stdout, done.stderr, sep="\n")
    assert done.returncode == 0
    return done.stdout


@pytest.mark.parametrize("lab", [("h1", "h2")], indirect=True)
def test_from_bare_hosts_to_a_guest_that_answers(lab):
    storage.nfs_export(lab)
    url, digits = serve(lab, lab.story / "served")
    assert lab.on_hosts("command -v virsh libvirtd", check=False) == ["", ""]

    # Only what the page tells its reader to put in: the fence, and the image with its checksum.
    inventory, guests = map(yaml.safe_load, manual.blocks(PAGE, "yaml"))
    fence = {**lab.vars["quorate_fence"], "options": {"plug": "{{ inventory_hostname | replace('kvm', 'h') }}"}}
    inventory["quorate_hosts"]["vars"]["quorate_fence"] = fence
    guests["quorate_instances"]["web"].update(image=url, image_checksum=f"sha256:{digits}")
    prepare, adopt, place, prove = manual.blocks(PAGE, "sh")

    (lab.story / "inventory.yml").write_text(yaml.safe_dump(inventory))
    assert "kvm1: install " in type_in(lab, f"{prepare.strip()} --check")
    assert lab.on_hosts("command -v virsh || ls /root/.ssh") == ["authorized_keys\n"] * 2
    assert "prepare: done" in type_in(lab, prepare)
    assert "prepare: nothing to do" in type_in(lab, prepare)
    type_in(lab, adopt)
    (lab.story / "group_vars/quorate_hosts").mkdir(parents=True)
    (lab.story / "group_vars/quorate_hosts/guests.yml").write_text(yaml.safe_dump(guests))
    type_in(lab, place)
    assert LinuxGuest(lab, "192.0.2.80").ask(timeout=900)["name"] == "web"
    assert (lab.story / "served/requests").read_text().count("GET /linux.img") == 1
    assert "No findings" in type_in(lab, prove)

    # What prepare has set up outlasts a boot.
    (idle,) = set(lab.hosts) - set(lab.guest("web").running_on())
    lab.on(idle, "sync")
    lab.power_off(idle)
    lab.power_on(idle)
    assert "prepare: nothing to do" in type_in(lab, f"{prepare.strip()} -e quorate_target=kvm{idle[1]}")
    checks.apparmor_denied_nothing(lab)
