---
# Extra variables outrank all of the inventory's, so no real host, ledger, fence or hook is used.
rehearsal: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/cluster"
ansible_connection: local
ansible_become: false
ansible_pipelining: true
ansible_python_interpreter: "{{ ansible_playbook_python }}"
quorate_provider: process
quorate_state_dir: "{{ rehearsal }}/{{ inventory_hostname }}"
quorate_ledger: "{{ rehearsal }}/ledger.db"
quorate_fence: {agent: manual}
quorate_hooks: {}
