"""Runs in an interpreter that has Nova. Reads [{fleet, requests}] on stdin, and prints [{left_out, seconds}].

The filters, weighers, handlers and host states are Nova's own, with their default settings. A scan for room stands in
for the Placement service, and there is no database or message queue, all of which would only slow Nova down.
"""

import json
import sys
import time
import uuid

import nova.conf
from nova import objects

objects.register_all()
nova.conf.CONF([], project="nova", default_config_files=[], default_config_dirs=[])

from nova.scheduler import filters, host_manager, weights  # noqa: E402
from nova.scheduler.filters import affinity_filter  # noqa: E402
from nova.scheduler.weights import affinity, cpu, ram  # noqa: E402

FILTERS = [affinity_filter.ServerGroupAffinityFilter(), affinity_filter.ServerGroupAntiAffinityFilter()]
WEIGHERS = [
    cpu.CPUWeigher(),
    ram.RAMWeigher(),
    affinity.ServerGroupSoftAffinityWeigher(),
    affinity.ServerGroupSoftAntiAffinityWeigher(),
]


class Scheduler:
    def __init__(self, fleet):
        self.filtering, self.weighing = filters.HostFilterHandler(), weights.HostWeightHandler()
        self.hosts = {}
        for host in fleet["hosts"]:
            state = self.hosts[host["name"]] = host_manager.HostState(host["name"], host["name"], None)
            state.vcpus_total, state.cpu_allocation_ratio, state.free_ram_mb = host["vcpus"], 1.0, host["memory_mb"]
        self.groups = {
            group["name"]: objects.InstanceGroup(
                policy=group["policy"], policies=[group["policy"]], hosts=[], members=[], _rules={}
            )
            for group in fleet["groups"]
        }
        for instance in fleet.get("instances", ()):
            self.claim(self.hosts[instance["host"]], self.specify(instance))

    def specify(self, instance):
        return objects.RequestSpec(
            instance_uuid=str(uuid.uuid4()),
            flavor=objects.Flavor(vcpus=instance["vcpus"], memory_mb=instance["memory_mb"], root_gb=0, ephemeral_gb=0),
            instance_group=self.groups[instance["groups"][0]] if instance["groups"] else None,
            numa_topology=None,
            pci_requests=None,
        )

    def claim(self, host, spec):
        host.consume_from_request(spec)
        host.instances[spec.instance_uuid] = spec
        if spec.instance_group:
            spec.instance_group.members.append(spec.instance_uuid)
            spec.instance_group.hosts.append(host.host)

    def place(self, request):
        spec, vcpus, memory = self.specify(request), request["vcpus"], request["memory_mb"]
        roomy = [h for h in self.hosts.values() if h.vcpus_used + vcpus <= h.vcpus_total and memory <= h.free_ram_mb]
        valid = self.filtering.get_filtered_objects(FILTERS, roomy, spec)
        if valid:
            self.claim(self.weighing.get_weighed_objects(WEIGHERS, valid, spec)[0].obj, spec)
        return bool(valid)


def run(job):
    scheduler, start = Scheduler(job["fleet"]), time.process_time()
    left_out = sum(not scheduler.place(request) for request in job["requests"])
    return {"left_out": left_out, "seconds": time.process_time() - start}


if __name__ == "__main__":
    print(json.dumps([run(job) for job in json.load(sys.stdin)]))
