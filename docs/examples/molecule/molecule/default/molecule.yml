---
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/inventory.yml
        - --extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/vars/local.yml
scenario:
  test_sequence: [converge, verify, destroy]
