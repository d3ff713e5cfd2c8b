#!/usr/bin/env bash
# cloud-image.sh KERNEL IMAGE: makes a bootable disk with Debian's cloud-init, from the kernel that install.sh unpacks.
# Packages are unpacked but not configured, and cloud-boot.sh stands in for systemd: emulation makes both slow.
set -euo pipefail
HERE=$(dirname "$(readlink -f "$0")")
KERNEL=$(readlink -f "$1") IMAGE=$(readlink -m "$2")
PACKAGES=(cloud-init openssh-server ifupdown iproute2 net-tools base-passwd bash dash mount util-linux)
MODULES=(virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk)
MODULES+=(failover net_failover virtio_net cdrom isofs loop)
BOOT_MB=32
umask 022

# With an empty list of what is installed, apt fetches every dependency.
unpack_packages() {
  mkdir -p debs/partial root
  apt-get -qq -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD" -o "Dir::Cache::archives=$PWD/debs" \
    -o APT::Sandbox::User=root install -y --download-only --no-install-recommends "${PACKAGES[@]}" >/dev/null
  for package in debs/*.deb; do dpkg-deb -x "$package" root; done
  rm -rf root/usr/share/{doc,i18n,locale,man}
}

configure_root() {
  mkdir -p root/{busybox,dev,home,proc,root,run,sys,tmp,var/log}
  cp /bin/busybox root/busybox
  chroot root /busybox/busybox --install -s /busybox
  install "$HERE/cloud-boot.sh" root/sbin/init
  cp root/usr/share/base-passwd/passwd.master root/etc/passwd
  cp root/usr/share/base-passwd/group.master root/etc/group
  echo 'sshd:*:100:65534::/run/sshd:/bin/false' >>root/etc/passwd
  touch root/etc/{shadow,fstab}
  echo 'source /etc/network/interfaces.d/*' >root/etc/network/interfaces
  rm root/etc/network/if-*.d/* # they speak to systemd
  cp root/usr/share/openssh/sshd_config root/etc/ssh
  rm root/etc/pam.d/other # it includes files that only a configured package has
  printf '%s required pam_permit.so\n' account session auth >root/etc/pam.d/sshd
  echo 'AuthenticationMethods publickey' >root/etc/ssh/sshd_config.d/keys-only.conf
  printf '%s\n' 'ID=debian' 'VERSION_ID="12"' >root/etc/os-release
  # Any other data source would search the network for a cloud's metadata service.
  printf '%s\n' 'datasource_list: [NoCloud]' 'resize_rootfs: false' 'ssh_genkeytypes: [ed25519]' \
    >root/etc/cloud/cloud.cfg.d/90-lab.cfg
  chroot root python3 -m compileall -qq /usr/lib/python3 /usr/lib/python3.*
}

write_initrd() {
  local number
  mkdir -p early/{dev,modules,root}
  cp /bin/busybox early
  for number in "${!MODULES[@]}"; do
    cp "$(find "$KERNEL" -name "${MODULES[number]}.ko")" "early/modules/$((10 + number)).ko"
  done
  cat >early/init <<END
#!/busybox sh
for module in /modules/*; do /busybox insmod \$module; done
/busybox mount -t devtmpfs dev /dev
/busybox losetup -o $((BOOT_MB << 20)) /dev/loop0 /dev/vda
/busybox mount -t ext4 /dev/loop0 /root
exec /busybox switch_root /root /sbin/init
END
  chmod +x early/init
  (cd early && find . | cpio --quiet -o -H newc) >initrd
}

# A FAT file system to boot from, and the root right behind it.
write_disk() {
  cp "$KERNEL"/boot/vmlinuz-* vmlinuz
  printf '%s\n' 'default linux' 'label linux' 'kernel vmlinuz' \
    'append initrd=initrd console=ttyS0 quiet cryptomgr.notests mitigations=off' >syslinux.cfg
  mformat -C -i disk -T $((BOOT_MB << 11)) -h 16 -s 32 ::
  mcopy -i disk vmlinuz initrd syslinux.cfg ::
  syslinux --install disk
  mke2fs -q -F -t ext4 -O ^has_journal -E "offset=$((BOOT_MB << 20))" -d root disk 320M
}

SCRATCH=$(mktemp -d "$IMAGE.XXXXXX")
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
unpack_packages
configure_root
write_initrd
write_disk
mv disk "$IMAGE"
