"""`verify` with voters alone, which need no ledger."""

from support.voters import Voters


def test_voters_alone(tmp_path):
    voters = Voters(tmp_path, hosts=("n1", "n2", "w"))
    voters.host_vars["w"]["quorate_voter"] = {"witness": True}
    del voters.host_vars["w"]["quorate_fence"]
    voters.play("master_init", candidate="n1").succeeded()
    guard = voters.state("n2") / "guard"
    guard.write_bytes(guard.read_bytes().replace(b"exec /", b"exec /removed/", 1))
    voters.silence("w")
    (voters.state("w") / "vote.json").unlink()
    found = voters.play("verify", ledger="etcd://127.0.0.1:1").failed(
        "/removed/", "As a witness", "Fences: each answers"
    )
    assert found.findings == {("host_unknown", "w"), ("guard_broken", "n2"), ("guard_unheard", "n1")}
