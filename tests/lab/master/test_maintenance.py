"""Hosts that serve PostgreSQL are maintained, and clients find the primary through the manual's HAProxy."""

import shutil

from lab.harness import wait_until
from lab.master.database import BIN, DATA, FOLDER, Database

from support.checkout import ROOT

RECIPE = ROOT / "docs/examples/haproxy"
MAINTAIN = """
- shell: |
    cd /
    follows=$(runuser -u postgres -- {bin}/psql -h /run/postgresql -XAtqc 'select pg_is_in_recovery()')
    echo {{{{ quorate_batch | join(',') }}}} $follows >>{log}
    runuser -u postgres -- {bin}/pg_ctl -D {data} -w stop
    {folder}/guard </dev/null >/dev/null 2>&1
"""
TELL = "- shell: echo {hook} {{{{ quorate_promotion.previous }}}} {{{{ inventory_hostname }}}} >>{log}\n"


def test_maintenance_beside_a_client_that_never_stops(make_lab):
    lab = make_lab(libvirt=False)
    database = Database(lab)
    lab.vars["quorate_provider"] = "process"
    for host in lab.hosts:
        del lab.host_vars[host]["quorate_libvirt"]
    lab.job("master_init").succeeded()
    database.start_writing()
    start_haproxy(lab, database)
    await_proxy(lab, "h1")
    master = roll(lab, database)
    await_proxy(lab, master)
    keep_the_last_standby(lab, database, master)


def start_haproxy(lab, database):
    """As the manual says, but for the folder. The recipe's servers have the lab's addresses."""
    database.sql("h1", "create role haproxy login password 'to check'")
    for host in lab.hosts:
        rule = f"host postgres haproxy {lab.controller_address}/32 scram-sha-256\n"
        lab.on(host, f"cat >>{DATA}/pg_hba.conf", stdin=rule)
        database.sql(host, "select pg_reload_conf()")
    folder = lab.folder / "haproxy"
    shutil.copytree(RECIPE, folder)
    for path in folder.iterdir():
        path.write_text(path.read_text().replace("/etc/haproxy", str(folder)))
    (folder / "pgpass").write_text("*:*:postgres:haproxy:to check\n")
    (folder / "pgpass").chmod(0o600)
    shutil.chown(folder / "pgpass", "haproxy")
    lab.spawn(f"exec /usr/sbin/haproxy -db -f {folder}/haproxy.cfg >{lab.folder}/haproxy.log 2>&1")


def await_proxy(lab, host):
    """Until every connection leads there."""
    write = "insert into rows values (0) returning host(inet_server_addr())"
    psql = [f"{BIN}/psql", "-XAtq", "-h", "127.0.0.1", "-p", "5000", "-U", "postgres", "-c", write]

    def leads_there():
        return all(lab.controller(psql, check=False).stdout.strip() == lab.address(host) for _ in range(4))

    wait_until(leads_there, f"HAProxy to find {host}", interval=0.5)


def roll(lab, database):
    log = lab.folder / "maintained"
    tasks = {hook: TELL.format(hook=hook, log=log) for hook in ("before_promote", "after_promote")}
    tasks["maintain"] = MAINTAIN.format(bin=BIN, data=DATA, folder=FOLDER, log=log)
    for hook, text in tasks.items():
        (lab.folder / f"{hook}.yml").write_text(text)
    lab.job("rolling", hooks={hook: f"{hook}.yml" for hook in tasks}).succeeded()
    (master,) = database.primaries()
    promotion = [f"before_promote h1 {master}", f"after_promote h1 {master}"]
    assert log.read_text().splitlines() == ["h2 t", "h3 t", *promotion, "h1 t"]
    database.await_writes()
    assert database.address_holders() == [master] and not database.lost_rows(master)
    return master


def keep_the_last_standby(lab, database, master):
    (last,) = {"h2", "h3"} - {master}
    database.as_postgres("h1", f"pg_ctl -D {DATA} -w stop")
    lab.job("drain", target=last).failed("nothing changed", f"No commit would complete on {master}", "ANY 1 (*)")
    database.as_postgres(last, f"pg_ctl -D {DATA} -w stop")
    found = lab.job("status", metrics=str(lab.folder / "prom")).succeeded().findings
    assert {
        ("commits_blocked", "db"),
        ("stream_broken", "h1"),
        ("stream_broken", last),
        ("slot_inactive", master),
    } <= found
    assert 'kind="commits_blocked"} 1' in (lab.folder / "prom").read_text()
