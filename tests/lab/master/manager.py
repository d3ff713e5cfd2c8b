"""A real systemd on a lab host, whose pid 1 is not one.

It is a user's manager, which leaves the machine alone, put where systemctl looks for the system's.
"""

from lab.harness import wait_until

UNITS = "/etc/systemd/system"

_PREPARE = f"""
rm -rf {UNITS} /etc/systemd/user
mkdir {UNITS}
ln -s system /etc/systemd/user
for target in basic multi-user network-online shutdown; do echo '[Unit]' >{UNITS}/$target.target; done
"""

# In a control group of its own, which it takes for the root.
_BOOT = """
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p /sys/fs/cgroup/{group} /run/systemd/system
echo 0 >/sys/fs/cgroup/{group}/cgroup.procs
export XDG_RUNTIME_DIR=/run XDG_CONFIG_HOME=/etc SYSTEMD_UNIT_PATH=/etc/systemd/user
export SYSTEMD_GENERATOR_PATH=/none SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/none
exec unshare --cgroup sh -ec '
  umount /sys/fs/cgroup
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  exec /lib/systemd/systemd --user --unit=multi-user.target --log-target=console'
"""

_LOG_IN = """
export XDG_RUNTIME_DIR=/run/user/$(id -u {user}) HOME=~{user}
export SYSTEMD_GENERATOR_PATH=/none SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/none
install -d -o {user} -m 700 $XDG_RUNTIME_DIR
mount --mkdir -t cgroup2 cgroup2 /run/cgroups
mkdir /run/cgroups/{group}
chown -R {user} /run/cgroups/{group}
echo 0 >/run/cgroups/{group}/cgroup.procs
exec unshare --cgroup --mount sh -ec '
  umount /sys/fs/cgroup
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  exec setpriv --reuid {user} --regid {user} --init-groups /lib/systemd/systemd --user --log-target=console'
"""


class Managers:
    """A context manager that starts one on each host, or on those named."""

    def __init__(self, lab, hosts=None):
        self._lab = lab
        self._hosts = hosts or lab.hosts
        self._group = lab.folder.name

    def __enter__(self):
        for host in self._hosts:
            self._lab.on(host, _PREPARE)
            self.boot(host)
        return self

    def boot(self, host):
        with (self._lab.folder / f"{host}-systemd.log").open("a") as log:
            self._lab.spawn(_BOOT.format(group=f"{self._group}/{host}"), host, stdout=log, stderr=log)
        wait_until(lambda: self.state(host, "basic.target"), f"systemd on {host}")
        self._lab.on(host, "chmod 777 /run/systemd/notify")  # as pid 1 has it, for services that run as a user

    def log_in(self, host, user):
        """Start a user's own manager, as logind would."""
        with (self._lab.folder / f"{host}-{user}-systemd.log").open("a") as log:
            self._lab.spawn(
                _LOG_IN.format(group=f"{self._group}/{host}-{user}", user=user), host, stdout=log, stderr=log
            )
        ready = f"test -S /run/user/$(id -u {user})/systemd/private"
        wait_until(lambda: not self._lab.on(host, ready, check=False).returncode, f"the systemd of {user}")

    def state(self, host, unit):
        return self._lab.on(host, ["systemctl", "is-active", unit], check=False).stdout.strip()

    def __exit__(self, *error):
        for host in self._hosts:
            self._lab.power_off(host)
        remove = f"mount -t cgroup2 cgroup2 /sys/fs/cgroup; find /sys/fs/cgroup/{self._group} -depth -type d -delete"
        self._lab.controller(remove, check=False)
