"""What can befall a server of the lab's database. Each fault returns what undoes it, unless a boot or a job does."""

from lab.master.database import DATA


def cut_power(database, host, dice):
    database.lab.power_off(host)


def partition(database, host, dice):
    """From all, or from some of its peers and the controller."""
    lab = database.lab
    peers = [peer for peer in (*lab.hosts, "controller") if peer != host]
    lab.cut(host, *(dice.sample(peers, dice.randint(1, 3)) if dice.random() < 0.5 else ()))
    return lab.heal


def freeze(database, host, dice):
    postmaster = f"$(head -1 {DATA}/postmaster.pid)"
    return _pause(database.lab, host, f"{postmaster} $(pgrep -P {postmaster})")


def crash(database, host, dice):
    database.as_postgres(host, f"pg_ctl -D {DATA} -m immediate stop")


def break_stream(database, host, dice):
    """A standby's receiver hangs, or it is pointed at a port where nothing listens."""
    if dice.random() < 0.5:
        return _pause(database.lab, host, f"$(pgrep -P $(head -1 {DATA}/postmaster.pid) -f walreceiver)")
    database.sql(host, "alter system set primary_conninfo = 'host=127.0.0.1 port=1'")
    database.sql(host, "select pg_reload_conf()")
    return None


def _pause(lab, host, pids):
    """A fence may have ended the processes by the time that they are to go on."""
    found = lab.on(host, f"echo {pids}").stdout.strip()
    lab.on(host, f"for pid in {found}; do kill -STOP $pid || [[ ! -e /proc/$pid ]]; done")
    return lambda: lab.powered(host) and lab.on(host, f"kill -CONT {found}", check=False)


OF_MASTERS = (cut_power, partition, freeze, crash)
OF_STANDBYS = (cut_power, partition, freeze, break_stream, break_stream)
