"""Steps and assertions that several stories share. In all of them, h1 is the host that is drained or dies."""

H1 = {"quorate_target": "h1"}


def runs_only_on(guest, host):
    """It counts there, as libvirt-qemu and under a profile that AppArmor enforces. Returns its count."""
    assert guest.running_on() == guest.defined_on() == [host]
    user, profile, mode = guest.qemu(host, "user:32=,label").split()
    assert (user, mode) == ("libvirt-qemu", "(enforce)") and profile.startswith("libvirt-")
    return guest.wait_counting(host)


def drain_moves_live(lab, guest):
    _moves_live(lab, "drain", guest, "h1", "h2")


def restore_moves_live(lab, guest):
    _moves_live(lab, "restore", guest, "h2", "h1")


def _moves_live(lab, job, guest, source, target):
    before = guest.wait_counting(source)
    lab.play(job, variables=H1).succeeded()
    assert runs_only_on(guest, target) > before
    assert "-incoming" in guest.qemu(target, "args").split(), "it was booted anew"


def apparmor_denied_nothing(lab):
    denials = [f"{host}: {line}" for host in lab.hosts for line in lab.apparmor_denials(host)]
    assert not denials, "\n".join(denials)
