---
minor_changes:
  - >-
    Hosts, instances, flavors and quotas take ``resources``, such as ``{gpu: 2}``. Every planner, the audit, the status
    and the metrics count them.
  - >-
    libvirt - huge pages are observed as the resources ``hugepages_2m`` and ``hugepages_1g``, and a host's pools no longer
    count as ordinary memory. If ``reserved_memory`` was raised to cover a pool, lower it again.
bugfixes:
  - plan_evacuation - in a small fleet, a drain that needs several bystanders moved, or a guest moved twice, is found.
