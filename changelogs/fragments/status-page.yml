minor_changes:
  - The history names each job's ``target`` and ``reasons``, gives an ``outcome`` that tells refused from half done, and merges only refusals that are the same.
  - status - the last refusal of an instance carries its date, and sizes are in GiB throughout.
  - The status page shows an instance's details whole and at the instance, on a phone and by keyboard too. Its search
    ranks an exact name first, and finds addresses and states.
  - The status page shows degraded hosts, the real state of each instance, masters, further resources, and racks that cannot be lost.
bugfixes:
  - A plan's page names its job and target, says if the job would be refused, and then draws no move. Its counts follow the wave, and a search keeps the wave.
  - The status page counts a group's spread in the group's scope, and lights two groups apart.
  - A damaged record of the ledger's status or history is left out with a note, and the next job removes it. A damaged
    status of ``cluster_status`` is named, and ``force`` replaces it.
