# shellcheck shell=sh
# The whole user space of the lab's Linux guest. It takes its name and address from the cloud-init seed, answers over
# HTTP, brings added CPUs online, and obeys the power button.
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /seed /www/cgi-bin /etc/acpi/PWRF /var/run
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
for module in /modules/*; do insmod "$module"; done

for disk in /dev/vd?; do mount -t iso9660 -o ro "$disk" /seed 2>/dev/null && break; done
hostname "$(sed -n 's/.*"local-hostname": "\(.*\)".*/\1/p' /seed/meta-data)"
mac=$(sed -n 's/.*"macaddress": "\(.*\)".*/\1/p' /seed/network-config)
nic=$(basename "$(dirname "$(grep -l "$mac" /sys/class/net/*/address)")")
ip address add "$(grep -m 1 -o '[0-9.]*/[0-9]*' /seed/network-config)" dev "$nic"
ip link set "$nic" up

# A word is kept in the first sector after the boot file system, and read past every cache.
cat >/www/cgi-bin/ask <<'END'
#!/bin/sh
[ -z "$QUERY_STRING" ] || echo "$QUERY_STRING" | dd of=/dev/vda bs=512 seek=65536 conv=sync,fsync 2>/dev/null
echo 3 >/proc/sys/vm/drop_caches
for cpu in /sys/devices/system/cpu/cpu*/online; do echo 1 2>/dev/null >"$cpu"; done
printf 'Content-Type: text/plain\r\n\r\n'
echo "name=$(hostname)"
echo "release=$(cat /release)"
echo "boot=$(cat /proc/sys/kernel/random/boot_id)"
echo "vcpus=$(grep -c ^processor /proc/cpuinfo)"
echo "memory_mb=$(awk '/MemTotal/ {print int($2 / 1024)}' /proc/meminfo)"
echo "disk_gb=$(($(cat /sys/block/vda/size) / 2097152))"
echo "further_gb=$(cat /sys/block/vd[b-z]/size | awk '$1 >= 2097152 {printf "%s", $1 / 2097152}')"
echo "nics=$(ls -d /sys/class/net/eth* | wc -l)"
echo "word=$(dd if=/dev/vda bs=512 skip=65536 count=1 2>/dev/null | tr -d '\0')"
END
printf '#!/bin/sh\npoweroff -f\n' >/etc/acpi/PWRF/00000080
chmod +x /www/cgi-bin/ask /etc/acpi/PWRF/00000080
acpid -l /dev/null
exec httpd -f -h /www
