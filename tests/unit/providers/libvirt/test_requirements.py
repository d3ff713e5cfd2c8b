"""Each thing that ties a guest to its host is checked on the target, rewritten, or the reason why it stays."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import (
    portable,
    requirements,
    settings,
    template,
)
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.definition import Definition
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.provider import LibvirtProvider

QEMU = "<q:commandline xmlns:q='http://libvirt.org/schemas/domain/qemu/1.0'><q:arg value='{}'/></q:commandline>".format


def guest(devices="", rest=""):
    return Definition(f"<domain type='kvm'><name>web</name><uuid>u</uuid>{rest}<devices>{devices}</devices></domain>")


def needs(devices="", rest=""):
    return requirements.needs(guest(devices, rest), "x86_64") - {"hypervisor:kvm"}


def nic(kind, inside):
    return f"<interface type='{kind}'>{inside}</interface>"


@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        (nic("bridge", "<source bridge='b'/><virtualport type='openvswitch'/>"), {"ovs_bridge:b"}),
        (nic("network", "<source network='n' portgroup='dmz'/>"), {"network:n", "portgroup:dmz in network n"}),
        (nic("bridge", "<source bridge='b'/><filterref filter='clean'/>"), {"bridge:b", "filter:clean"}),
        (nic("vhostuser", "<source type='unix' path='/run/ovs/p1' mode='client'/>"), {"path:/run/ovs/p1"}),
        (nic("vhostuser", "<source type='unix' path='/run/ovs/p1' mode='server'/>"), {"path:/run/ovs"}),
        (nic("ethernet", "<target dev='t0' managed='no'/><script path='/etc/up'/>"), {"interface:t0", "path:/etc/up"}),
        (nic("user", "<backend type='passt'/><rom file='/roms/pxe'/>"), {"program:passt", "path:/roms/pxe"}),
        ("<serial type='dev'><source path='/dev/ttyUSB0'/></serial>", {"path:/dev/ttyUSB0"}),
        ("<serial type='file'><source path='/logs/web'/></serial>", {"path:/logs"}),
        ("<serial type='pipe'><source path='/nowhere/p'/></serial>", {"path:/nowhere/p.in"}),
        ("<serial type='pty'><source path='/dev/pts/3'/><log file='/logs/web'/></serial>", {"path:/logs"}),
        ("<channel type='unix'><source mode='bind' path='/run/libvirt/qemu/channel/1-web/ga'/></channel>", set()),
        ("<graphics type='vnc'><listen type='network' network='admin'/></graphics>", {"network:admin"}),
        ("<graphics type='spice'><gl rendernode='/dev/dri/renderD129'/></graphics>", {"path:/dev/dri/renderD129"}),
        ("<rng><backend model='random'>/dev/hwrng</backend></rng>", {"path:/dev/hwrng"}),
        ("<disk><source><auth><secret type='ceph' usage='vms'/></auth></source></disk>", {"secret:vms"}),
        (
            "<tpm><backend type='emulator'><source type='dir' path='/tpms/web'/></backend></tpm>",
            {"program:swtpm", "path:/tpms"},
        ),
    ],
)
def test_what_a_device_needs(devices, expected):
    assert needs(devices) == expected


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("<memoryBacking><hugepages/></memoryBacking>", {"hugepages:default"}),
        ("<memoryBacking><hugepages><page size='1048576'/></hugepages></memoryBacking>", {"hugepages:1048576 KiB"}),
        ("<vcpu cpuset='2-9'>2</vcpu><cputune><vcpupin cpuset='4,17'/><emulatorpin cpuset='0'/></cputune>", {"cpu:17"}),
        ("<numatune><memory nodeset='0-1'/><memnode nodeset='3'/></numatune>", {"numa_node:3"}),
        ("<os><acpi><table>/slic</table></acpi></os>", {"path:/slic"}),
        ("<seclabel type='static' model='selinux'><label>x</label></seclabel>", {"security:selinux"}),
        ("<seclabel type='dynamic' model='apparmor'><label>chosen-at-start</label></seclabel>", set()),
        (QEMU("name=opt/ignition,file=/etc/web.ign"), {"path:/etc/web.ign"}),
    ],
)
def test_what_its_memory_cpus_and_firmware_need(rest, expected):
    assert needs(rest=rest) == expected


@pytest.mark.parametrize(
    ("devices", "rest", "words"),
    [
        ("<hostdev type='pci'><source/></hostdev>", "", "passed through"),
        ("", QEMU("vfio-pci,host=01:00.0"), "passed through"),
        (nic("vdpa", "<source dev='/dev/vhost-vdpa-0'/>"), "", "vDPA"),
        ("<disk type='nvme'/>", "", "NVMe"),
        ("<input type='evdev'/>", "", "input device"),
        ("<tpm><backend type='external'/></tpm>", "", "TPM"),
    ],
)
def test_hardware_of_its_host_is_named(devices, rest, words):
    assert words in requirements.host_hardware(guest(devices, rest))


def test_an_optional_usb_device_ties_no_guest():
    assert not requirements.host_hardware(guest("<hostdev type='usb'><source startupPolicy='optional'/></hostdev>"))


def test_a_tpm_with_a_path_of_its_own_has_no_folder_of_libvirts():
    own = guest("<tpm><backend type='emulator'><source type='file' path='/tpms/web'/></backend></tpm>")
    plain = guest("<tpm><backend type='emulator'/></tpm>")
    assert (own.tpm_state, own.tpm_folder) == ("/tpms/web", None)
    assert plain.tpm_state == plain.tpm_folder == "/var/lib/libvirt/swtpm/u"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("10.0.1.5", "10.0.1.6", False),
        ("2001:db8::5", "2001:db8::6", False),
        ("10.0.2.6", "10.0.2.6", False),
        ("0.0.0.0", "0.0.0.0", False),
        ("localhost", "localhost", False),
        ("10.9.9.5", "127.0.0.1", True),
    ],
)
def test_it_listens_on_the_targets_address_in_the_same_network_or_on_none_that_others_reach(old, new, said):
    definition = guest(
        f"<graphics type='vnc' listen='{old}'><listen type='address' address='{old}'/></graphics>"
        f"<serial type='tcp'><source mode='bind' host='{old}'/></serial>"
        f"<serial type='tcp'><source mode='connect' host='{old}'/></serial>"
    )
    notes = portable.listen_on(definition, ["10.0.2.6/24", "10.0.1.6/24", "2001:db8::6/64"])
    assert [element.get(key) for element, key in portable.listeners(definition)] == [new] * 3
    assert definition.devices("serial/source[@mode='connect']")[0].get("host") == old
    assert bool(notes) == said


def test_the_path_of_uefi_variables_comes_with_a_loader_as_libvirt_8_needs():
    definition = guest()
    template.use_uefi(definition)
    template.keep_variables_in(definition, "/srv/web-vars.fd")
    assert [child.tag for child in definition.part("os")] == ["firmware", "loader", "nvram"]


@pytest.mark.parametrize(
    ("flags", "copies_disks", "words"),
    [
        ({"tunnelled"}, True, "tunnelled with local disks"),
        ({"parallel", "compressed"}, False, "parallel with compressed"),
        ({"parallel", "tunnelled"}, False, "tunnelled with parallel"),
        ({"zerocopy"}, False, "zerocopy without parallel"),
    ],
)
def test_flags_that_libvirt_would_refuse(flags, copies_disks, words):
    assert words in settings.why_flags_clash(flags, copies_disks)


def test_the_flags_of_a_source_and_a_target_must_agree():
    def fits(source, target, copies_disks=False):
        wanted = settings.flag_needs(source, copies_disks)
        return not settings.why_flags_clash(source, copies_disks) and set(wanted) <= set(settings.flag_offers(target))

    assert fits({"parallel"}, {"parallel", "tls"}) and fits({"tunnelled"}, {"compressed"})
    assert not fits({"parallel"}, {"compressed"}) and not fits(set(), {"tunnelled"}, copies_disks=True)
    assert not fits(set(), {"parallel", "compressed"}) and not fits(set(), {"zerocopy"})


def test_a_create_needs_of_its_pool_only_what_it_does_there():
    def abilities(**instance):
        return [need for need in LibvirtProvider.needs(instance) if need.startswith("ability:")]

    assert abilities(storage="san", spec={"disks": [{"path": "/dev/san/a"}]}) == abilities(disk_gb=1) == []
    assert abilities(storage="san", disk_gb=1) == ["ability:make disks in pool san"]
    assert "ability:write images to pool ceph" in abilities(storage="ceph", image="base")
