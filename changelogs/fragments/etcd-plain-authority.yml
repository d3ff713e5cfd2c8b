---
bugfixes:
  - >-
    On Python 3.13 and later, the etcd ledger accepts an authority made by plain ``openssl req -x509``, as ``etcdctl``
    does. The members' certificates and names are still verified.
