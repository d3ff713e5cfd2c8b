---
- name: Make three hosts, of which n1 serves and n3 is the fresher follower
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the hosts' folders
      ansible.builtin.shell:
        cmd: |
          for host in n1 n2 n3; do
            mkdir -p "$ROOT/$host" && ln -s "$PYTHON" "$ROOT/$host/python"
          done
          cd "$ROOT" && touch n1/serving
          echo 120 >n1/position && echo 100 >n2/position && echo 120 >n3/position
        creates: "{{ hostvars.n1.root }}"
      environment:
        ROOT: "{{ hostvars.n1.root }}"
        PYTHON: "{{ ansible_playbook_python }}"
