---
release_summary: >-
  This release takes a fleet from bare hosts to daily changes, and recovers it with nobody awake. Ledgers, stamps, marks
  and voter records of 1.0.0 are used as they are. After the upgrade, run ``verify``, run ``place --check``, and run
  ``master_init`` to renew the guards.
major_changes:
  - The job ``prepare`` makes a bare host ready, with packages, libvirt, SSH trust and the pools of ``quorate_pools``.
  - The job ``export`` writes the adopted guests and their groups as variables for an inventory.
  - >-
    place - applies a changed ``spec``. It attaches, grows and detaches disks, and attaches and detaches NICs. The summary
    says what cannot be applied, and ``status`` reports the finding ``drift``.
  - place - a changed ``storage`` moves a guest's disks while it runs, in the new step ``move_disks``.
minor_changes:
  - place - ``image`` may be a URL, with ``image_checksum``.
  - place - a request that only describes an adopted guest takes no step.
  - libvirt - a new guest has four spare PCIe ports.
breaking_changes:
  - >-
    place - 1.0.0 only recorded an edit of ``spec``. The next ``place`` attaches the disks and NICs that such an edit
    added; ``--check`` shows them. It removes none without ``quorate_confirm``.
  - >-
    place - the root disk of a guest with further disks grows only if ``spec.disks`` lists those, or ``quorate_confirm``
    names the guest.
bugfixes:
  - place - a disk that was added to ``spec.disks``, with ``disk`` raised to match, grew the root disk instead.
  - libvirt - the root disk of an adopted guest is the one that it boots from, and no longer always its first.
