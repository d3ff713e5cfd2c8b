---
minor_changes:
  - >-
    libvirt - guests are created, grown, rebuilt and deleted on Ceph RBD, from an image file or an image in the pool.
    The plan knows what a pool cannot do.
  - libvirt - snapshots and backup checkpoints of a guest on shared storage go with it, in a move and in an evacuation.
  - libvirt - a shared logical volume is activated where its guest goes.
  - status - the findings ``pool_unavailable`` and ``definition_changed``.
  - The planners take the instance keys ``immovable`` and ``move_needs``.
bugfixes:
  - libvirt - disks are made, read and removed on NFS with ``root_squash``, and a denied file is not called missing.
  - evacuate - waits for a dead host's locks on the same target, and says so. It blamed the target, and left the guest down.
  - evacuate - holds a guest that a backup tool has left on an overlay. It was restarted on the outdated base.
  - >-
    evacuate - restarts a guest with a device of its host passed through only if ``quorate_confirm`` names it. It was given
    whatever its new host had at that address.
  - libvirt - a host offers a shared pool only if it has it. A guest was created in the empty mount point.
  - libvirt - a shared block device is known by its WWID, as ``mpatha`` can be another disk on the next host.
  - libvirt - a new logical volume reads as zeros. It showed the data of an earlier volume.
  - >-
    libvirt - targets are checked for Open vSwitch bridges, port groups, network filters, huge pages, pinned CPUs, NUMA
    nodes, serial ports and sockets. A VNC or SPICE address follows to the target, and an optional CD holds up no guest.
  - libvirt - a TPM with its own state path moves, and its folders are right under umask 027.
  - libvirt - UEFI variables stay beside shared disks on libvirt 8.0 too.
  - >-
    libvirt - the plan refuses what libvirt or QEMU would: migration flags that clash, a sparse disk that has no room once it
    is inflated, and a second move of a paused guest.
  - "A guest that cannot move is refused with the real cause, and not with a ``move: never`` that nobody wrote."
  - restore - says which snapshots, checkpoints and saved memory images go with a stale definition.
