minor_changes:
  - The history names each job's ``target`` and ``reasons``, gives an ``outcome`` that tells refused from half done, and merges only refusals that are the same.
  - status - the last refusal of an instance carries its date, and sizes are in GiB throughout.
bugfixes:
  - A damaged record of the ledger's status or history is left out with a note, and the next job removes it. A damaged status of ``cluster_status`` is named, and ``force`` replaces it.
