#!/usr/bin/env bash
# ceph.sh FOLDER ADDRESS: starts a monitor and an OSD that keeps its data in memory, and makes the pool `vms`.
set -euo pipefail
FOLDER=$1 ADDRESS=$2 FSID=$(</proc/sys/kernel/random/uuid)
mkdir -p "$FOLDER"/{mon,osd}
cd "$FOLDER"
export CEPH_CONF=$FOLDER/ceph.conf

cat >ceph.conf <<END
[global]
fsid = $FSID
mon host = $ADDRESS
keyring = $FOLDER/keyring
run dir = $FOLDER
crash dir = $FOLDER
log file = $FOLDER/\$name.log
mon cluster log file = $FOLDER/cluster.log
auth allow insecure global id reclaim = false
mon data = $FOLDER/mon
mon data avail crit = 1
paxos propose interval = 0.02
paxos min wait = 0.01
osd data = $FOLDER/osd
osd objectstore = memstore
memstore device bytes = 17179869184
osd pool default size = 1
osd crush chooseleaf type = 0
# A dead client's watch ends after this, not after 30 s. A live one renews it every 5 s.
osd client watch timeout = 15
END

ceph-authtool keyring --create-keyring --gen-key -n mon. --cap mon 'allow *'
ceph-authtool keyring --gen-key -n client.admin --cap mon 'allow *' --cap osd 'allow *' --cap mgr 'allow *'
ceph-authtool keyring --gen-key -n osd.0 --cap mon 'allow profile osd' --cap osd 'allow *'
ceph-authtool keyring --gen-key -n client.libvirt --cap mon 'profile rbd' --cap osd 'profile rbd pool=vms'
ceph-mon -i a --mkfs --keyring keyring
ceph-mon -i a --public-addr "$ADDRESS" </dev/null &>"$FOLDER-mon.log"
ceph osd new "$FSID"
ceph osd pool create vms 1
ceph-osd -i 0 --mkfs --osd-uuid "$FSID"
ceph-osd -i 0 </dev/null &>"$FOLDER-osd.log"
rbd pool init vms
