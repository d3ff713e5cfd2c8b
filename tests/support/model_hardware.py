"""The disks and NICs of the model provider's guests. A root disk has what the further ones leave of `disk_gb`."""

from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import seed as seeds

GIB = 2**30


def disk(target, size_gb, path=None, **keys):
    """One with a `path` is the user's."""
    sizes = dict.fromkeys(("capacity", "space"), int(size_gb * GIB))
    flags = {"counted": not path, "made": not path, "shareable": False, "no_growth": None, "no_copy": None}
    return {
        "target": target,
        "names": [path or f"/{target}"],
        "format": "qcow2",
        "storage": "nfs",
        **sizes,
        **flags,
        **keys,
    }


def hardware(*disks, nics=(), **keys):
    found = {"disks": list(disks), "targets": [one["target"] for one in disks], "nics": list(nics), "firmware": "bios"}
    unset = dict.fromkeys(("seed", "variables", "free_ports", "address", "cloud_init", "no_disk_move"))
    return {**found, "limits": {}, "unsaved": [], **unset, **keys}


def describe(uuid, definition):
    further, storage = definition.get("disks", {}), definition["storage"]
    root_gb = definition["disk_gb"] - sum(entry.get("size_gb", 0) for entry in further.values())
    own = {"made": definition.get("made", False), "storage": storage}
    disks = [disk("vda", root_gb, names=[f"/{uuid}"], **own)]
    for target, entry in further.items():
        if "path" in entry:
            disks.append(disk(target, 1, entry["path"], storage=storage))
        else:
            disks.append(disk(target, entry["size_gb"], names=[f"/{uuid}-{target}"], **own))
    digest = definition.get("cloud_init")
    its_seed = digest and disk("vdz", 0, names=[f"/{uuid}-seed"], **own)
    return hardware(*disks, nics=definition.get("nics", ()), cloud_init=digest, seed=its_seed)


def build(definition, order):
    spec = order["instance"].get("spec", {})
    definition["made"] = True
    definition["disks"] = {f"vd{chr(ord('b') + number)}": dict(one) for number, one in enumerate(spec.get("disks", ()))}
    definition["nics"] = [
        {"mac": f"52:54:00:00:00:0{number}", **one} for number, one in enumerate(spec.get("nics", ()))
    ]
    seed(definition, order)


def seed(definition, order):
    parts = order["instance"].get("spec", {}).get("cloud_init", False)
    definition["cloud_init"] = None if parts is False else seeds.digest(order["uuid"], parts)


def apply(definition, change):
    op, device = change["op"], change["device"]
    disks, nics = definition.setdefault("disks", {}), definition.setdefault("nics", [])
    if op == "attach_disk":
        disks[device] = dict(change["spec"])
        definition["disk_gb"] += disks[device].get("size_gb", 0)
    elif op == "detach_disk":
        definition["disk_gb"] -= disks.pop(device).get("size_gb", 0)
    elif op == "grow_disk":
        (before,) = (one["capacity"] for one in describe("", definition)["disks"] if one["target"] == device)
        definition["disk_gb"] += (change["capacity"] - before) // GIB
        disks.get(device, {})["size_gb"] = change["capacity"] // GIB
    elif op.endswith("nic"):
        nics[:] = [nic for nic in nics if nic["mac"] != device]
        nics += [] if op == "detach_nic" else [{**change["spec"], "mac": device}]
