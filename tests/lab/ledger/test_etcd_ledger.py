import os
import signal
import ssl
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.ledger import etcd as etcd_store
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.etcd_gateway import Gateway
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.ledger import Conflict
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import Denied, LedgerError
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.etcd import EtcdCluster, make_certificates
from support.ledger_contract import PLACE, LedgerContract
from support.servers import wait_until
from support.transfer_contract import TransferContract


@pytest.fixture(scope="module")
def etcd(tmp_path_factory):
    with EtcdCluster(tmp_path_factory.mktemp("etcd")) as cluster:
        yield cluster


@pytest.fixture
def settings(etcd):
    etcd.revive()
    return {"quorate_ledger": etcd.address, "quorate_cluster": uuid.uuid4().hex}


class TestEtcd(LedgerContract):
    pass


class TestBetweenAFileAndEtcd(TransferContract):
    """Several of these copy both ways."""

    @pytest.fixture
    def here(self, settings, tmp_path):
        return connect(settings | {"quorate_ledger": str(tmp_path / "ledger.db")})

    @pytest.fixture
    def there(self, settings):
        with connect(settings) as ledger:
            yield ledger


def leading(settings, etcd):
    """Settings that ask the leader first."""
    ports = sorted(etcd.ports, key=etcd.ports[etcd.leader()].__ne__)
    return settings | {"quorate_ledger": "etcd://" + ",".join(f"127.0.0.1:{port}" for port in ports)}


def after_each_post(monkeypatch, act):
    """Call `act(gateway, request)` once etcd has answered, and before the store sees the answer."""
    post = Gateway._post

    def post_and_act(gateway, path, request):
        answer = post(gateway, path, request)
        act(gateway, request)
        return answer

    monkeypatch.setattr(Gateway, "_post", post_and_act)
    return post


def test_clusters_share_an_etcd_and_nothing_else(settings):
    connect(settings).swap("hosts", {"a": {}}, {})
    assert connect(settings | {"quorate_cluster": settings["quorate_cluster"][:-1]}).store.read(None, ()).tables == {}


def test_pages_show_one_revision(settings, monkeypatch):
    ledger, other = connect(settings), connect(settings)
    records = {f"vm{index}": {} for index in range(10)}
    ledger.swap("instances", records, {})
    pending = [{"vm9": None, "vm99": {}}]
    monkeypatch.setattr(etcd_store, "PAGE", 3)
    after_each_post(monkeypatch, lambda *_: pending and other.swap("instances", pending.pop(), {}))
    assert ledger.read("instances").tables["instances"] == records
    assert "vm99" in ledger.read("instances").tables["instances"]


def test_every_write_survives_the_loss_of_its_answer(settings, monkeypatch):
    sent = []

    def lose_first_answer(_gateway, request):
        if request.get("compare") and not any(request is earlier for earlier in sent):
            sent.append(request)
            raise ConnectionResetError

    post = after_each_post(monkeypatch, lose_first_answer)
    ledger = connect(settings)
    ledger.create()
    token = ledger.acquire(PLACE)
    assert ledger.identity().issued == [token]
    ledger.write(token, [("hosts", "a", {"turn": 1})])
    ledger.write(token, [("hosts", "a", {"turn": 2})])
    assert ledger.swap("statuses", {"a": {"n": 1}}, {"a": 0}) == ledger.entries("statuses")["a"][1]
    with pytest.raises(Conflict):
        ledger.swap("statuses", {"a": {"n": 2}}, {"a": 0})
    for request in sent:  # as if each were still on its way
        assert "succeeded" not in post(ledger.store._gateway, "kv/txn", request)
    ledger.release(token)
    assert (ledger.lease(), ledger.get("hosts", ["a"])) == (None, {"a": {"turn": 2}})


def test_a_writer_outlives_the_leader(settings, etcd):
    ledger = connect(leading(settings, etcd))
    ledger.create()
    token = ledger.acquire(PLACE)
    written, enough = [], []

    def keep_writing():
        while not enough:
            ledger.write(token, [("steps", str(len(written)), {})])
            written.append(str(len(written)))

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(keep_writing)
        try:
            wait_until(lambda: len(written) > 5 or writer.done(), "the first writes")
            etcd.kill_leader()
            before = len(written)
            wait_until(lambda: len(written) > before + 5 or writer.done(), "writes under the new leader")
        finally:
            enough.append(True)
        writer.result()
    assert set(ledger.read("steps").tables["steps"]) == set(written)


def test_a_frozen_member_is_passed_over_and_a_minority_is_refused(settings, etcd):
    made = connect(settings).create()
    etcd.signal(0, signal.SIGSTOP)
    try:
        assert connect(settings | {"quorate_etcd": {"timeout": "9"}}).identity() == made
    finally:
        etcd.kill(0)
    etcd.kill(1)
    with pytest.raises(LedgerError, match=r"is unreachable .*Connection refused.*majority"):
        connect(settings | {"quorate_etcd": {"timeout": 2}}).identity()


def test_a_full_etcd_names_the_way_out_and_can_still_be_read(tmp_path):
    with EtcdCluster(tmp_path, members=1, flags=["--quota-backend-bytes=1000000"]) as small:
        ledger = connect({"quorate_ledger": small.address})
        ledger.swap("hosts", {"a": {}}, {})
        with pytest.raises(LedgerError, match="so large a record"):
            ledger.swap("statuses", {"a": {"noise": os.urandom(2_000_000).hex()}}, {})
        with pytest.raises(LedgerError, match=r"is full.*alarm disarm"):
            for _ in range(1000):
                ledger.swap("statuses", {"a": {"noise": os.urandom(100_000).hex()}}, {})
        with pytest.raises(LedgerError, match="is full"):
            ledger.acquire(PLACE)
        assert ledger.get("hosts", ["a"]) == {"a": {}}


def test_certificates_users_and_denials(tmp_path, monkeypatch):
    with EtcdCluster(tmp_path, members=1, tls=True, flags=["--bcrypt-cost=4"]) as secure:

        def ledger_as(address=secure.address, **access):
            return connect({"quorate_ledger": address, "quorate_etcd": secure.certificates | access})

        made = ledger_as(username="ignored").create()
        for missing in (
            {"ca_cert": None},
            {"client_cert": None, "client_key": None},
            dict.fromkeys(secure.certificates),
        ):
            with pytest.raises(LedgerError, match=r"certificates in quorate_etcd|etcds://"):
                ledger_as(**missing).identity()
        with pytest.raises(LedgerError, match="must be PEM files"):
            ledger_as(client_key=secure.certificates["ca_cert"]).identity()

        password = secure.enable_users({"jobs": ["/quorate/default/"], "kvm1": ["/quorate/default/coordinates/kvm1"]})
        with pytest.raises(Denied, match="set username and password"):
            ledger_as().identity()
        with pytest.raises(Denied, match="password is wrong") as caught:
            ledger_as(username="jobs", password="hunter2").identity()
        assert "hunter2" not in str(caught.value)

        monkeypatch.setenv("QUORATE_ETCD_PASSWORD", password)
        jobs, node = ledger_as(username="jobs"), ledger_as(username="kvm1")
        assert jobs.identity() == made
        jobs.store._gateway._login = "expired.1"
        jobs.release(jobs.acquire(PLACE))
        node.swap("coordinates", {"kvm1": {}}, {"kvm1": 0})
        for forbidden in (lambda: node.swap("coordinates", {"kvm2": {}}, {}), lambda: node.acquire(PLACE)):
            with pytest.raises(Denied, match='denies the user "kvm1": permission denied'):
                forbidden()
        assert list(jobs.entries("coordinates")) == ["kvm1"]


def test_a_plain_authority_is_accepted_under_strict_defaults_and_still_verified(tmp_path, monkeypatch):
    create_context = ssl.create_default_context

    def as_in_python_3_13(**options):
        context = create_context(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    other_authority = make_certificates(tmp_path)["ca_cert"]
    with EtcdCluster(tmp_path / "etcd", members=1, tls=True) as secure:

        def ledger_at(address, **access):
            return connect({"quorate_ledger": address, "quorate_etcd": secure.certificates | access})

        assert ledger_at(secure.address).create() == ledger_at(secure.address).identity()
        with pytest.raises(LedgerError, match="certificate verify failed"):
            ledger_at(secure.address, ca_cert=other_authority).identity()
        with pytest.raises(LedgerError, match="Hostname mismatch"):
            ledger_at(secure.address.replace("127.0.0.1", "localhost")).identity()
