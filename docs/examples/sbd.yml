---
# Runs SBD's daemon with no Pacemaker or Corosync, on Debian. See docs/fencing.md, "SBD".
#
#   ansible-playbook -i inventory.yml sbd.yml -e sbd_devices=/dev/disk/by-id/wwn-0x6001405f1e2d3c4b
#
# Install the packages sbd and fence-agents first, and run `sbd create` once. From here on, a host that cannot read
# the disk resets itself.
- name: Run SBD on the hosts
  hosts: "{{ sbd_hosts | default('quorate_hosts') }}"
  become: true
  gather_facts: false
  vars:
    sbd_needed_by: [libvirtd.service]  # on a voter, the master's service too
  tasks:
    - name: Set the daemon up
      ansible.builtin.copy:
        dest: /etc/default/sbd
        mode: "0644"
        content: |
          SBD_DEVICE="{{ sbd_devices | replace(',', ';') }}"
          SBD_WATCHDOG_DEV={{ sbd_watchdog | default('/dev/watchdog') }}
          SBD_PACEMAKER=no
          SBD_SYNC_RESOURCE_STARTUP=no
          SBD_STARTMODE=always
          SBD_DELAY_START=yes
          SBD_TIMEOUT_ACTION=flush,reboot
          SBD_OPTS="-n {{ inventory_hostname }}"

    - name: Make a folder for the unit's own settings
      ansible.builtin.file:
        path: /etc/systemd/system/sbd.service.d
        state: directory
        mode: "0755"

    - name: Let nothing that is fenced run without the daemon
      ansible.builtin.copy:
        dest: /etc/systemd/system/sbd.service.d/alone.conf
        mode: "0644"
        content: |
          [Unit]
          Before={{ sbd_needed_by | join(' ') }}
          [Service]
          TimeoutStartSec=600
          [Install]
          RequiredBy={{ sbd_needed_by | join(' ') }}
          WantedBy=multi-user.target
      register: sbd_unit

    # The unit refuses to be started by hand, so its target starts it. The module systemd has no `reenable`.
    - name: Start it, now and at every boot  # noqa: no-handler command-instead-of-module
      ansible.builtin.shell: systemctl daemon-reload && systemctl reenable sbd && systemctl start multi-user.target
      when: sbd_unit is changed
      changed_when: true
