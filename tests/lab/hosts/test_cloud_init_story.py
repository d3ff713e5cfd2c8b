"""Debian's own cloud-init reads the seed that `place` makes."""

import json

from lab.harness import TOOLS, wait_until

ADDRESS = "192.0.2.101"
GREETING = "Grüße: 🐧 #1"


def test_cloud_init_takes_the_name_the_address_and_the_user_data(make_lab):
    image = TOOLS / "cloud-init.img"
    assert image.exists(), "run tests/lab/install.sh"
    lab = make_lab(hosts=1)
    key = lab.folder / "guest-key"
    lab.controller(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key])
    user_data = {
        "ssh_authorized_keys": [key.with_suffix(".pub").read_text().strip()],
        "write_files": [{"path": "/etc/greeting", "content": GREETING}],
    }
    web = {"vcpus": 1, "memory_mb": 256, "image": image.resolve(), "network": lab.network, "address": ADDRESS}
    lab.vars["quorate_instances"] = {"web": web | {"spec": {"cloud_init": user_data}}}
    lab.vars["quorate_address_pools"] = [{"network": lab.network, "gateway": lab.controller_address}]

    lab.play("place").succeeded()

    wait_until(lambda: lab.controller(f"ssh-keyscan -T 2 -t ed25519 {ADDRESS}", check=False).stdout, "sshd", 300, 1)
    ssh = ["ssh", "-i", key, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null"]
    look = "hostname; ip route show default; cat /etc/greeting; echo; cat /run/cloud-init/status.json"
    name, route, greeting, status = lab.controller([*ssh, f"debian@{ADDRESS}", look]).stdout.split("\n", 3)
    assert (name, route.strip(), greeting) == ("web", f"default via {lab.controller_address} dev eth0", GREETING)
    stages = json.loads(status)["v1"]
    assert stages["datasource"].startswith("DataSourceNoCloud")
    assert stages["init-local"]["errors"] == stages["init"]["errors"] == []
