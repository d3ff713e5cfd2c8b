"""Where guests' disks lie. `base.Store` is the interface; files, LVM and Ceph RBD are behind it."""
