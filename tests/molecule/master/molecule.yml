---
# Three voters on this machine. From the project's root:
#   MOLECULE_GLOB='tests/molecule/*/molecule.yml' molecule test -s master
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
scenario:
  test_sequence: [create, converge, idempotence, side_effect, verify, destroy]
