"""Several inventories on one ledger."""

import subprocess

from support.cluster import Cluster, instance


def test_affinity_holds_against_a_member_that_only_another_inventory_knows(tmp_path):
    """Also the twin of Nova's ServerGroupTestMultiCell.test_boot_servers_with_affinity."""
    with Cluster(tmp_path, quorate_groups={"pair": {"policy": "affinity"}}) as cluster:
        for host, cell in {"h1": "one", "h2": "one", "h3": "two"}.items():
            cluster.host_vars[host]["quorate_host"]["cell"] = cell
        west = cluster.inventory("west", ["h3"], quorate_instances=[instance("a", groups="pair")])
        cluster.play("place", inventory=west).succeeded()

        def place_from_east(hosts, **variables):
            variables = {"quorate_instances": [instance("b", groups="pair")]} | variables
            return cluster.play("place", inventory=cluster.inventory("east", hosts, **variables))

        refused = place_from_east(["h1", "h2"]).failed("No valid host")
        assert refused.artifact["plan"]["unplaced"][0]["rejected"]["group:pair"] == 2
        quarrel = {"pair": {"policy": "soft-affinity"}}
        place_from_east(["h1", "h2"], quorate_groups=quarrel).failed("east.json", "west.json", "disagree")
        place_from_east(["h1", "h2"], quorate_instances=[instance("a")]).failed("east.json", "west.json", "both claim")
        assert cluster.where() == {"a": "h3"}

        place_from_east(["h1", "h2", "h3"]).succeeded()
        assert cluster.where() == {"a": "h3", "b": "h3"}


def test_two_clones_of_a_repository_are_one_inventory(tmp_path):
    def git(*arguments):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *who, *arguments], cwd=tmp_path, check=True, capture_output=True)

    with Cluster(tmp_path, hosts=2, quorate_instances=[instance("a", home="h1")]) as cluster:
        git("init", "infra")
        cluster.inventory("infra/prod")
        git("-C", "infra", "add", "prod.json")
        git("-C", "infra", "commit", "-m", "Describe the cluster")
        git("clone", "infra", "mine")
        cluster.play("place", inventory=tmp_path / "infra/prod.json").succeeded()
        assert not cluster.play("place", inventory=tmp_path / "mine/prod.json").succeeded().artifact["changed"]
        cluster.play("drain", inventory=tmp_path / "mine/prod.json", target="h1").succeeded()
        assert cluster.where() == {"a": "h2"}
