minor_changes:
  - plan_rebalance - ``by='load'`` relieves the hosts that are short of CPU, by each instance's ``load``.
  - rebalance - ``quorate_by=load`` measures the guests, and keeps a short history in the ledger. An instance rests for
    ``quorate_rest`` seconds after a move.
