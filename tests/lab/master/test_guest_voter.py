"""A master that is a guest is fenced through libvirt, or through its host's BMC.

The lab's guests run no Python, so a folder on the controller keeps the record and the service of each.
"""

from support.voters import Voters


def test_a_guest_is_switched_off_on_its_host_and_a_silent_host_is_fenced(make_lab):
    lab = make_lab(hosts=2)
    (lab.folder / "voters").mkdir()
    voters = Voters(lab.folder / "voters", hosts=("one", "two", "x", "y", "z"))
    lab.groups["quorate_voters"] = voters.group
    lab.vars.update(voters.vars)
    for name, own in voters.host_vars.items():
        lab.host_vars[name] = own
        del own["quorate_fence"]
    one, two = lab.guest("one", "h1"), lab.guest("two", "h2")
    lab.job("adopt").succeeded()
    lab.job("master_init", candidate="one").succeeded()

    lab.on("h1", "virsh managedsave one")  # it would wake as the master, with no boot and so no guard
    voters.silence("one")
    assert "Fenced one through its host" in lab.job("master_failover", candidate="two").succeeded().output
    assert not lab.on("h1", "virsh list --all --name --with-managed-save").stdout.strip()
    assert (one.running_on(), one.defined_on()) == ([], ["h1"])

    lab.cut("h2")
    voters.silence("two")
    assert "The fence of h2 counts for its guest two" in lab.job("master_failover").succeeded().output
    assert not lab.powered("h2") and two.running_on() == []
