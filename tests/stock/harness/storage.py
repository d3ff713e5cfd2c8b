"""Sets storage up as an administrator would."""

import base64

from lab.harness import write_counter_image

EXPORT = "/srv/nfs"  # on nas
NFS = "/srv/guests"  # where the hosts mount the pool `nfs`
LOCAL_IMAGE = "/var/lib/libvirt/images/counter.img"
LOCAL_DISK = "/dev/ubdb"
SHARED_DISKS = ("/dev/ubdc", "/dev/ubdd")  # h1 and h2 see the same two

_NFS_POOL = """<pool type='netfs'>
  <name>nfs</name>
  <source><host name='nas'/><dir path='{export}'/><format type='nfs'/>{protocol}</source>
  <target><path>{target}</path></target>
</pool>"""

_UEFI_COUNTER = """@echo -off
for %i run (1000 9999)
  echo %i
  stall 100000
endfor
"""


def write_counter(lab, host, path):
    """Put the image that boots and counts in a file, or at the start of a device."""
    image = write_counter_image(lab.story / "counter.img").read_bytes()
    command = f"base64 -d | dd of={path} bs=1M iflag=fullblock conv=fsync status=none"
    lab.on(host, command, stdin=base64.b64encode(image).decode())


def write_uefi_counter(lab, host, path):
    """An image with no boot loader, so the firmware falls back to its shell, and that runs a script which counts."""
    command = f"folder=$(mktemp -d); cat >$folder/startup.nsh; qemu-img convert -O qcow2 fat:$folder {path}"
    lab.on(host, command, stdin=_UEFI_COUNTER)


def nfs_export(lab, squash="no_root_squash"):
    owner = "libvirt-qemu" if squash == "root_squash" else "root"
    lab.on(
        "nas",
        f"""install -d -m 755 -o {owner} -g {owner} {EXPORT}
        echo '{EXPORT} {lab.network}(rw,no_subtree_check,{squash})' >/etc/exports
        exportfs -ra
        echo Y >/proc/fs/lockd/nlm_end_grace  # or a server that has just booted grants no lock for 90 s""",
    )


def nfs_pool(lab, squash="no_root_squash", version="4.2"):
    """The libvirt pool `nfs` on both hosts, with counter.qcow2 in it."""
    nfs_export(lab, squash)
    write_counter(lab, "nas", "/root/counter.img")
    lab.on("nas", f"qemu-img convert -O qcow2 /root/counter.img {EXPORT}/counter.qcow2")
    protocol = "<protocol ver='3'/>" if version == "3" else ""
    mounts = lab.on_hosts(
        f"""mkdir -p {NFS}
        virsh -q 'pool-define /dev/stdin; pool-autostart nfs; pool-start nfs'
        findmnt -no OPTIONS {NFS}""",
        stdin=_NFS_POOL.format(export=EXPORT, protocol=protocol, target=NFS),
    )
    assert all(f",vers={version}," in options for options in mounts), mounts


def use_virtlockd(lab):
    """libvirt then takes an exclusive lock on each disk, beside QEMU's shared ones."""
    lab.on_hosts("""echo 'lock_manager = "lockd"' >>/etc/libvirt/qemu.conf; systemctl restart libvirtd""")


def local_group(lab):
    """A volume group `vg` on each host's own disk, which is also the libvirt pool `vg`."""
    lab.on_hosts(
        f"""vgcreate -q vg {LOCAL_DISK}
        virsh -q 'pool-define-as vg logical --source-name vg --target /dev/vg; pool-autostart vg; pool-start vg'"""
    )


def shared_group(lab, name):
    """A volume group that both hosts see, and in which neither activates a volume by itself."""
    lab.on("h1", f"vgcreate -q --setautoactivation n {name} {SHARED_DISKS[0]}")
    lab.on("h2", ["vgs", name])


def multipath_device(lab, host, name, lun):
    """What multipathd would call /dev/mapper/NAME. Each `lun` is another GiB of a shared disk."""
    wwid, sectors = f"36001405{lun:025x}", 2**21
    table = f"0 {sectors} linear {SHARED_DISKS[1]} {lun * sectors}"
    lab.on(host, f"dmsetup create {name} --uuid mpath-{wwid} --table '{table}'; udevadm settle")
