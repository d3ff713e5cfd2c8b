from support.sources import write_files

STORY = """
- hosts: quorate_instances
  gather_facts: false
  tasks: &ask
    - ansible.builtin.shell: echo $(uname -n) $(virsh domstate {{ inventory_hostname }})
      delegate_to: "{{ vmhost }}"
      register: seen
    - ansible.builtin.debug: {msg: "{{ inventory_hostname }} on {{ seen.stdout }}"}

- import_playbook: quorate.cluster.drain

- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.meta: refresh_inventory

- hosts: quorate_host_h2
  gather_facts: false
  tasks: *ask
"""


def test_a_play_follows_a_guest_through_a_drain_and_status_works_beside_the_dead_host(make_lab, tmp_path):
    lab = make_lab(hosts=2)
    guest = lab.guest("vm", "h1")
    lab.play("adopt").succeeded()
    source = {"plugin": "quorate.cluster.instances", "host_variable": "vmhost"}
    write_files(tmp_path, {"quorate.yml": source, "story.yml": STORY})

    story = lab.play(tmp_path / "story.yml", "-i", tmp_path / "quorate.yml", variables={"quorate_target": "h1"})
    before, _, after = story.succeeded().output.partition("drain: done")
    assert "vm on h1 running" in before and "vm on h2 running" in after
    assert guest.moved_live("h1", "h2")

    lab.power_off("h1")
    status = lab.play("status").succeeded().artifact
    assert ("host_unknown", "h1") in [(one["kind"], one["subject"]) for one in status["findings"]]
    assert [(member["pod"], member["host"]) for member in status["status"]["roles"][0]["members"]] == [("vm", "h2")]
