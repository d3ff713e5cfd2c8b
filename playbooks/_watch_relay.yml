---
# Private: the rulebook runs this. ansible-rulebook gives a playbook only a copy of the inventory, in another folder and
# without the group_vars beside it. So heal is started anew, from where the event source was.
- name: Run heal on the real inventory
  hosts: localhost
  gather_facts: false
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Run heal
      ansible.builtin.command:
        argv: "{{ ansible_eda.event.quorate.relay | b64decode | from_json }}"
        expand_argument_vars: false
      register: __quorate_heal
      changed_when: false
      failed_when: false

    - name: Summary
      ansible.builtin.debug:
        msg: "{{ __quorate_heal.stdout_lines + __quorate_heal.stderr_lines }}"
      failed_when: __quorate_heal.rc != 0
