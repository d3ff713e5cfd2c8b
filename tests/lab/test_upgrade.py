"""A cluster that release 1.0.0 set up is carried on by this one, with no step by hand."""

import subprocess

from lab.harness import write_counter_image
from lab.master.database import Database

from support.checkout import ROOT

FIRST_RELEASE = "b806ce2"


def test_what_the_first_release_adopted_drained_and_gave_a_master(lab):
    collections = lab.folder / "released"
    (folder := collections / "ansible_collections/quorate/cluster").mkdir(parents=True)
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    assert archive.returncode == 0, "this test needs the project's history; run git fetch --unshallow"
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)

    def released(job, **variables):
        return lab.play(job, variables=variables, env={"ANSIBLE_COLLECTIONS_PATH": str(collections)}).succeeded()

    database, web, made = Database(lab), lab.guest("web", "h3"), lab.guest("made")
    write_counter_image(lab.shared / "counter.img")
    spec = {"disks": ["1GiB"], "nics": ["br0"], "virt_install_args": ["--serial", f"file,path={made.count_file}"]}
    asked = {"vcpus": 1, "memory": "64MiB", "disk": "2GiB", "image": "counter.img", "storage": "shared", "spec": spec}
    lab.vars["quorate_instances"] = {"made": asked | {"home": "h1"}}
    assert "summary" not in released("adopt").artifact, "it was not the first release that ran"
    released("place")
    released("drain", quorate_target="h3")
    released("master_init")
    database.start_writing()

    assert not lab.job("place").succeeded().artifact["changed"]
    (waiting_on,) = web.running_on()
    lab.job("restore", target="h3").succeeded()
    assert web.moved_live(waiting_on, "h3")
    assert lab.job("status").succeeded().findings == set()

    lab.job("heal").succeeded()  # as the watcher would, each minute; it notes the master's position
    lab.power_off("h1")
    lab.job("heal").succeeded()
    database.await_writes()
    (master,), (host,) = database.primaries(), made.running_on()
    made.wait_counting(host)
    assert not database.lost_rows(master)

    lab.power_on("h1")
    guard = database.guard("h1")  # as the first release installed it
    assert guard.returncode == 1 and f"{master} replaced it" in guard.stderr
