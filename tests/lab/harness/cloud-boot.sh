#!/bin/sh
# Pid 1 of the cloud-init guest: cloud-init's first two stages, in the order of its systemd units, and then sshd.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/busybox
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t tmpfs tmpfs /run
mkdir /run/network /run/sshd
ip link set eth0 name ens3 # as udev would, so that the seed must find the NIC by its MAC

# Each stage has a process of its own, but they share the imports, which take most of the time.
python3 - <<'END'
import os
import sys

from cloudinit.cmd.main import main


def stage(*arguments):
    if os.fork() == 0:
        sys.exit(main(["cloud-init", *arguments]))
    os.wait()


stage("init", "--local")
os.system("ifup --all")
stage("init")
END
exec /usr/sbin/sshd -D -e -o "SetEnv=PATH=$PATH"
