"""Every quorate_* variable: how it is read, its default, and the jobs that read it.

Read one as `table.TARGET.read(variables)`. After a change here, `make specs` writes the roles' argument specs anew.
"""

from __future__ import annotations

from functools import partial
from typing import Any

from ...module_utils import probe, values
from ...module_utils.providers.registry import PROVIDERS
from . import fences
from .variable import Scope, Variable, count, flag_or_names, ledger_address, mib_per_second, names, structure, timeout

Structure = Any  # a list or mapping as the user wrote it, or None; the feature that it belongs to checks it

HOSTS_GROUP = "quorate_hosts"
VOTERS_GROUP = "quorate_voters"
GROUPS_OF_A_CLUSTER = (HOSTS_GROUP, VOTERS_GROUP)
WATCHERS_GROUP = "quorate_watchers"

_MOVING = ("drain", "migrate", "place", "rebalance", "restore", "rolling")
_PLANNING = (*_MOVING, "evacuate")
_WRITING = (*_PLANNING, "adopt", "forget", "reboot", "start", "stop")
_PROMOTING = ("master_failover", "master_init", "master_switchover")
_PAUSING = ("pause", "resume")
INSTANCE_JOBS = (*_WRITING, "export", "prepare", "status", "verify", "heal")
MASTER_JOBS = (*_PROMOTING, "master_check", "master_rejoin")
JOBS = (*INSTANCE_JOBS, *MASTER_JOBS, *_PAUSING, "coordinates", "ledger_copy", "watch")
_WITH_LEDGER = (*INSTANCE_JOBS, *_PAUSING, "coordinates", "ledger_copy", "master_failover", "master_switchover")

MASTER_STEP_TIMEOUT = 300
VERIFY_PEERS = 4

# The collection sets these itself: for its roles, for hooks, and in the inventory plugin.
SET_BY_THE_COLLECTION = (
    "quorate_job",
    "quorate_batch",
    "quorate_new_instance",
    "quorate_promotion",
    "quorate_result",
    "quorate_current",
    "quorate_current_host",
)


# For one run

TARGET: Variable[list[str]] = Variable(
    "quorate_target",
    names,
    [],
    Scope.RUN,
    (*(job for job in _WRITING if job != "rebalance"), "export", "prepare", "master_rejoin"),
    "The hosts or instances to act on.",
    {
        "adopt": "Hosts or guests to adopt; all by default.",
        "drain": "The hosts to empty. Required.",
        "evacuate": "The dead hosts. Required.",
        "export": "Hosts or instances to write; all by default.",
        "forget": "The hosts or instances to forget. Required.",
        "migrate": "The instances to move. Required.",
        "place": "Instances to act on; all of the inventory by default.",
        "prepare": "The hosts to make ready; all by default.",
        "reboot": "The instances to reboot. Required.",
        "restore": "The hosts to take back. Required.",
        "rolling": "The hosts to maintain; all that answer by default.",
        "start": "Hosts or instances; all by default.",
        "stop": "The instances to shut down. Required.",
        "master_rejoin": "The voters that should rejoin. Required.",
    },
)
DESTINATION: Variable[list[str]] = Variable(
    "quorate_destination",
    names,
    [],
    Scope.RUN,
    ("migrate",),
    "The host, or the hosts, to move to. Without it the planner chooses.",
)
EXPORT_DESTINATION: Variable[str | None] = Variable(
    "quorate_destination", values.text, None, Scope.RUN, ("export",), "The file to write, on the controller. Required."
)
CONFIRM: Variable[list[str]] = Variable(
    "quorate_confirm",
    names,
    [],
    Scope.RUN,
    ("adopt", "drain", "evacuate", "forget", "place", "reboot", "rolling", "stop", "master_failover", "master_rejoin"),
    "The names for which a step that cannot be undone is allowed.",
    {
        "adopt": "Another inventory's instances that this one takes over.",
        **dict.fromkeys(
            ("drain", "reboot", "rolling", "stop"), "Masters that may lose their majority or their commits, or go down."
        ),
        "evacuate": "Degraded hosts that may be fenced, and instances that may restart though a refusal has warned.",
        "forget": "Instances to give up, though their host is silent or is being forgotten.",
        "place": "Instances that may be deleted, rebuilt, restarted, moved to other storage, or lose a disk or a NIC.",
        "master_failover": "Voters that answer, and may be replaced though they cannot be looked at, or be fenced."
        " Also the silent host of a voter that is a guest, though it shows a sign of life.",
        "master_rejoin": "Voters whose PostgreSQL data folder may be set aside and copied afresh.",
    },
)
CONFIRM_FENCED: Variable[list[str]] = Variable(
    "quorate_confirm_fenced",
    names,
    [],
    Scope.RUN,
    ("adopt", "evacuate", "master_failover"),
    "Hosts that you have switched off by hand, and that stay off.",
)
ALLOW_PARTIAL: Variable[bool] = Variable(
    "quorate_allow_partial",
    values.flag,
    False,
    Scope.RUN,
    (*_PLANNING, "adopt", "export", "reboot", "start", "stop"),
    "Do the safe part of a plan that cannot be complete, and exit 0.",
)
ALL_INVENTORIES: Variable[bool] = Variable(
    "quorate_all_inventories",
    values.flag,
    False,
    Scope.RUN,
    ("drain", "export", "forget", "migrate", "rebalance", "reboot", "restore", "rolling", "start", "stop", "heal"),
    "Act on other inventories' instances too.",
)
STRATEGY: Variable[str] = Variable(
    "quorate_strategy",
    partial(values.choice, choices=("spread", "pack")),
    "spread",
    Scope.RUN,
    (*_PLANNING, "heal"),
    "V(spread) or V(pack).",
)
WAIVE: Variable[list[str]] = Variable(
    "quorate_waive", names, [], Scope.RUN, (*_PLANNING, "reboot"), "Hard groups to treat as soft for this run."
)
AVOID: Variable[list[str]] = Variable(
    "quorate_avoid", names, [], Scope.RUN, _PLANNING, "Hosts that take nothing in this run."
)
KEEP_SPARE: Variable[bool] = Variable(
    "quorate_keep_spare",
    values.flag,
    False,
    Scope.RUN,
    _PLANNING,
    "Use no room that is needed to survive the loss of a host, or of what O(quorate_spare_for) names.",
)
SPARE_FOR: Variable[str] = Variable(
    "quorate_spare_for",
    values.text,
    "host",
    Scope.RUN,
    (*_PLANNING, "status"),
    "The loss that O(quorate_keep_spare) keeps room for; V(host), V(rack), V(zone), V(cell) or a label's key.",
    {"status": "The loss to look for spare room for; V(host), V(rack), V(zone), V(cell) or a label's key."},
)
CROSS_CELL: Variable[bool] = Variable(
    "quorate_cross_cell", values.flag, False, Scope.RUN, _PLANNING, "Let a move leave its cell."
)
MAX_PARALLEL: Variable[int] = Variable(
    "quorate_max_parallel", count, 2, Scope.RUN, _PLANNING, "Migrations that leave one host at once."
)
BANDWIDTH: Variable[int | None] = Variable(
    "quorate_bandwidth",
    mib_per_second,
    None,
    Scope.RUN,
    _MOVING,
    "The most MiB/s that each migration or move of disks may use, as a whole number or a size such as V(100MiB)."
    " No limit by default.",
)
MAX_MOVES: Variable[int | None] = Variable(
    "quorate_max_moves",
    values.whole,
    None,
    Scope.RUN,
    ("rebalance",),
    "The most moves to make. Without it, as many as are worth their cost.",
)
REPAIR_ONLY: Variable[bool] = Variable(
    "quorate_repair_only",
    values.flag,
    False,
    Scope.RUN,
    ("rebalance",),
    "Only fix broken rules; do not send instances home or level the load.",
)
BY: Variable[str] = Variable(
    "quorate_by",
    partial(values.choice, choices=("size", "load")),
    "size",
    Scope.RUN,
    ("rebalance",),
    "V(size) evens what is assigned. V(load) measures the guests, and relieves the hosts that are short of CPU.",
)
REST: Variable[float] = Variable(
    "quorate_rest",
    values.number,
    1800,
    Scope.RUN,
    ("rebalance",),
    "Seconds after any move for which a rebalance by load leaves the instance where it is.",
)
MAX_BATCH: Variable[int | None] = Variable(
    "quorate_max_batch",
    count,
    None,
    Scope.RUN,
    ("rolling",),
    "The most hosts to maintain at once. Without it, as many as the rules allow.",
)
HOOKS: Variable[Structure] = Variable(
    "quorate_hooks",
    structure,
    None,
    Scope.RUN,
    ("drain", "place", "reboot", "restore", "rolling", "heal", *_PROMOTING),
    "Your task files, by the name of the hook.",
)
REPORT: Variable[str | None] = Variable(
    "quorate_report",
    values.text,
    None,
    Scope.RUN,
    (*_PLANNING, "status"),
    "With C(--check), a file in which to draw the plan as an HTML page.",
    {"status": "Where on the controller to write the HTML page."},
)
METRICS: Variable[str | None] = Variable(
    "quorate_metrics",
    values.text,
    None,
    Scope.RUN,
    ("status",),
    "Where on the controller to write the Prometheus textfile.",
)
FAIL_ON_FINDINGS: Variable[bool | list[str]] = Variable(
    "quorate_fail_on_findings",
    flag_or_names,
    False,
    Scope.RUN,
    ("status", "master_check"),
    "True to exit non-zero on any finding, or the kinds of findings that count.",
)
STEP_TIMEOUT: Variable[float] = Variable(
    "quorate_step_timeout",
    timeout,
    600,
    Scope.RUN,
    (*_WRITING, *_PROMOTING, "master_rejoin", "heal", "prepare"),
    "Seconds that one step may take.",
    dict.fromkeys(MASTER_JOBS, "Seconds for one command that starts, stops or promotes the service."),
)
OBSERVE_TIMEOUT: Variable[float] = Variable(
    "quorate_observe_timeout",
    timeout,
    30,
    Scope.RUN,
    (*INSTANCE_JOBS, *MASTER_JOBS),
    "Seconds that a look at a host or a voter may take. One that answers and takes longer is degraded.",
)
LEASE_WAIT: Variable[float] = Variable(
    "quorate_lease_wait",
    values.number,
    600,
    Scope.RUN,
    (*_WRITING, "ledger_copy", "heal"),
    "Seconds to wait for the cluster's lease.",
)
MASTER_NAME: Variable[list[str]] = Variable(
    "quorate_master_name",
    names,
    [],
    Scope.RUN,
    MASTER_JOBS,
    "The masters to act on, where C(quorate_master) lists several.",
)
CANDIDATE: Variable[list[str]] = Variable(
    "quorate_candidate", names, [], Scope.RUN, _PROMOTING, "The voter to promote."
)
ACCEPT_LOSS: Variable[bool] = Variable(
    "quorate_accept_loss",
    values.flag,
    False,
    Scope.RUN,
    _PROMOTING,
    "Allow a candidate that may lack commits, as when it is behind, or a synchronous standby is silent.",
    {"master_switchover": "Go on even if the master's position cannot be read once it is stopped."},
)
OVERRIDE_QUORUM: Variable[bool] = Variable(
    "quorate_override_quorum",
    values.flag,
    False,
    Scope.RUN,
    ("master_failover",),
    "Go on with half of the voters, once all others are fenced.",
)
REASON: Variable[str | None] = Variable(
    "quorate_reason", values.text, None, Scope.RUN, ("pause",), "Why C(heal) is paused. Required."
)
UNTIL: Variable[str | None] = Variable(
    "quorate_until",
    values.text,
    None,
    Scope.RUN,
    ("pause",),
    "When the pause ends, such as V(2h) or V(2027-03-01T06:00Z). Without it, at C(resume).",
)
PROBE_PEERS: Variable[int] = Variable(
    "quorate_probe_peers",
    probe.read_peer_count,
    probe.DEFAULT_PEERS,
    Scope.RUN,
    ("coordinates", "verify"),
    "The most peers that one host probes.",
    {"verify": "A host that has at most this many others tries them all; otherwise it tries half this number."},
)
PROBE_COUNT: Variable[int] = Variable(
    "quorate_probe_count",
    probe.read_count,
    probe.DEFAULT_COUNT,
    Scope.RUN,
    ("coordinates",),
    "Handshakes with each peer, of which the shortest counts.",
)
PROBE_DEADLINE: Variable[float] = Variable(
    "quorate_probe_deadline",
    probe.read_deadline,
    probe.DEFAULT_DEADLINE,
    Scope.RUN,
    ("coordinates",),
    "Seconds that a host may spend on one of the two rounds.",
)
SOURCE: Variable[str | None] = Variable(
    "quorate_source",
    ledger_address,
    None,
    Scope.RUN,
    ("ledger_copy",),
    "The ledger to read, such as a backup; C(quorate_ledger) by default.",
)
LEDGER_DESTINATION: Variable[str | None] = Variable(
    "quorate_destination",
    ledger_address,
    None,
    Scope.RUN,
    ("ledger_copy",),
    "Where to write; C(quorate_ledger) by default.",
)
MOVE: Variable[bool] = Variable(
    "quorate_move",
    values.flag,
    False,
    Scope.RUN,
    ("ledger_copy",),
    "Seal the source, so that any later run on it is refused and told the new address.",
)
OVERWRITE: Variable[bool] = Variable(
    "quorate_overwrite",
    values.flag,
    False,
    Scope.RUN,
    ("export", "ledger_copy"),
    "Allow writing over a ledger that has been used, another ledger, or a newer copy.",
    {"export": "Allow writing over a file that has other content."},
)

# For the whole cluster

CLUSTER: Variable[str] = Variable("quorate_cluster", values.name, "default", Scope.CLUSTER, JOBS, "The cluster's name.")
LEDGER: Variable[str | None] = Variable(
    "quorate_ledger",
    ledger_address,
    None,
    Scope.CLUSTER,
    _WITH_LEDGER,
    "A file's path, C(host:/path) or C(etcd://a:2379,b:2379); by default C(~/.local/state/quorate/CLUSTER.db).",
)
ETCD: Variable[Structure] = Variable(
    "quorate_etcd",
    structure,
    None,
    Scope.CLUSTER,
    _WITH_LEDGER,
    "For a ledger in etcd, its certificates, C(username), C(password) and C(timeout).",
)
INVENTORY: Variable[str | None] = Variable(
    "quorate_inventory",
    values.text,
    None,
    Scope.CLUSTER,
    INSTANCE_JOBS,
    "This inventory's name, as the owner of what it makes; by default its name in AWX, or its repository and path.",
)
PROVIDER: Variable[str] = Variable(
    "quorate_provider",
    partial(values.choice, choices=PROVIDERS),
    "libvirt",
    Scope.CLUSTER,
    INSTANCE_JOBS,
    "What runs the instances, V(libvirt) or V(process).",
)
INSTANCES: Variable[Structure] = Variable(
    "quorate_instances",
    structure,
    None,
    Scope.CLUSTER,
    INSTANCE_JOBS,
    "The instances that should be, as a list or a mapping by name.",
)
GROUPS: Variable[Structure] = Variable(
    "quorate_groups",
    structure,
    None,
    Scope.CLUSTER,
    INSTANCE_JOBS,
    "Affinity and anti-affinity groups, as a list or a mapping by name.",
)
FLAVORS: Variable[Structure] = Variable(
    "quorate_flavors", structure, None, Scope.CLUSTER, INSTANCE_JOBS, "Sizes, by name."
)
QUOTAS: Variable[Structure] = Variable(
    "quorate_quotas", structure, None, Scope.CLUSTER, INSTANCE_JOBS, "Limits, by project."
)
ENABLED_POLICIES: Variable[Structure] = Variable(
    "quorate_enabled_policies",
    structure,
    None,
    Scope.CLUSTER,
    INSTANCE_JOBS,
    "The policies that a group may have; all four by default.",
)
ADDRESS_POOLS: Variable[Structure] = Variable(
    "quorate_address_pools",
    structure,
    None,
    Scope.CLUSTER,
    INSTANCE_JOBS,
    "Networks from which an instance with a C(network) gets its address.",
)
HEAL: Variable[Structure] = Variable(
    "quorate_heal",
    structure,
    None,
    Scope.CLUSTER,
    ("heal", "status", "master_check"),
    "The C(grace), C(max_fences), C(window), C(restarts), C(max_age) and C(max_silence) of C(heal).",
)

# For each host

INSTANCE: Variable[Structure] = Variable(
    "quorate_instance",
    structure,
    None,
    Scope.HOST,
    INSTANCE_JOBS,
    "On an inventory host that is itself an instance, its keys.",
)
HOST: Variable[Structure] = Variable(
    "quorate_host",
    structure,
    None,
    Scope.HOST,
    (*INSTANCE_JOBS, "coordinates"),
    "Any host keys. What is not given is observed.",
)
LIBVIRT: Variable[Structure] = Variable(
    "quorate_libvirt",
    structure,
    None,
    Scope.HOST,
    INSTANCE_JOBS,
    "The host's C(uri), C(migration_uri), C(migration_flags) and C(pools).",
)
POOLS: Variable[Structure] = Variable(
    "quorate_pools",
    structure,
    None,
    Scope.HOST,
    ("prepare",),
    "The shared pools to set up, by name. Each is C({type, server, export, path, options}) for V(nfs), or"
    " C({type, pool, monitors, user, key, secret_uuid}) for V(rbd).",
)
FENCE: Variable[fences.Fence | None] = Variable(
    "quorate_fence",
    fences.read,
    None,
    Scope.HOST,
    (*INSTANCE_JOBS, "master_failover", "master_init"),
    "The C(agent) that switches the host's power, with its C(options), its C(timeout), and the host C(via) which it"
    " runs, or C(peer). A list of these is tried in order.",
)
STATE_DIR: Variable[str] = Variable(
    "quorate_state_dir",
    values.text,
    "/var/lib/quorate",
    Scope.HOST,
    (*INSTANCE_JOBS, *MASTER_JOBS, *_PAUSING),
    "Where the host keeps its records.",
)
MASTER: Variable[Structure] = Variable(
    "quorate_master",
    structure,
    None,
    Scope.HOST,
    (*MASTER_JOBS, "drain", "reboot", "rolling", "stop", "status", "verify", "heal"),
    "The master, as C({name, service, address, ...}), or a list of them.",
)
VOTER: Variable[Structure] = Variable(
    "quorate_voter",
    structure,
    None,
    Scope.HOST,
    (*MASTER_JOBS, "drain", "reboot", "rolling", "stop", "status", "verify", "heal"),
    "The voter's C(priority), C(witness), C(promotable), C(address) and C(ask).",
)
PROBE: Variable[Structure] = Variable(
    "quorate_probe",
    structure,
    None,
    Scope.HOST,
    ("coordinates", "heal"),
    "The C(address) and TCP C(port) at which peers probe the host; those of Ansible's own connection by default.",
)
WATCH: Variable[Structure] = Variable(
    "quorate_watch",
    structure,
    None,
    Scope.HOST,
    ("watch",),
    "The watcher's service, as C({state, check, name, ...}). V({check: true}) only logs what C(heal) would do.",
)
WATCH_PORTS: Variable[list[int] | None] = Variable(
    "quorate_watch_ports",
    lambda given, place: [probe.read_port(port, place) for port in values.entries(given, place)],
    None,
    Scope.HOST,
    ("watch",),
    "The TCP ports that the watcher probes on the host; by default that of SSH, and 5432 on a voter of PostgreSQL.",
)

VARIABLES: tuple[Variable[object], ...] = tuple(one for one in list(globals().values()) if isinstance(one, Variable))


def read_by(job: str) -> list[Variable[object]]:
    return [variable for variable in VARIABLES if job in variable.jobs]


def of_provider(settings: str | None) -> Variable[Structure] | None:
    """The variable that holds a host's settings for a provider."""
    return next((variable for variable in VARIABLES if variable.name == f"quorate_{settings}"), None)
