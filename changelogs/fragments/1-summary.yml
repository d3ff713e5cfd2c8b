---
release_summary: >-
  This release sets up bare hosts, changes the disks, NICs and storage of running guests, and recovers from the loss of a
  host or a master with nobody awake. It uses the ledger and all other records of 1.0.0 as they are. Read the breaking
  changes before you upgrade. Afterwards run ``verify`` and ``place --check``, and ``master_init`` if you have a master.
major_changes:
  - The new job ``prepare`` sets up a bare host with libvirt, SSH trust between the hosts, and the NFS or Ceph pools of
    ``quorate_pools``. It is tested on Debian 12, and untested on the Red Hat family.
  - The new job ``verify`` tries the fences, the migration paths, the shared pools and the voters' guards before an
    emergency does. It also checks ``libvirt-guests`` and where the ledger is kept, and fails on any finding.
  - The new job ``export`` writes the adopted guests and their groups to a variables file for your inventory.
  - The new job ``heal`` fences lost hosts, fails masters over and restarts guests, within the limits of ``quorate_heal``.
    The hook ``notify`` tells you of each event, and the new jobs ``pause`` and ``resume`` switch ``heal`` off and on.
  - The new job ``watch`` installs a systemd service on a controller. It probes the hosts and masters every second, and runs
    ``heal`` on a change and once a minute. The same watcher can run in the foreground, or under Event-Driven Ansible.
  - The new jobs ``stop`` and ``reboot`` act on named instances. A stopped instance stays stopped until ``start`` names it.
    ``reboot`` takes a group's members in turn, within ``max_unavailable``, and runs the hook ``health`` after each turn.
    Both switch a master over first, and keep a majority of its voters up.
  - place - applies a changed ``spec``. It attaches, grows and detaches disks, and attaches and detaches NICs. The summary
    says what cannot be applied, and ``status`` reports a guest that differs from its ``spec`` as ``drift``.
  - place - a changed ``storage`` moves a guest's disks to the other pool while the guest runs. This needs
    ``quorate_confirm``.
