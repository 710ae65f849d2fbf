"""Hosts from the guest (tests/guest/test_units.py), each with what real systemd did there."""

import json
import os

import pytest
from kafkalab.gate import ask
from made_up_host import MOUNT_TABLE

VOLUME = "/srv/events"
WITNESS = "run/witness"


def replay(host, name, moved=None):
    """Returns what was seen in the guest."""
    host.replay(f"hosts/{name}", moved)
    return json.loads((host.root / WITNESS).read_text())


def use_mount_table(host, lines):
    # A mount's id must not be that of a real one here.
    host.write(MOUNT_TABLE, "".join(f"8000{line}\n" for line in lines))


def ask_unit(host, node, gate, unit, *options):
    return ask(gate, *host.option, "--unit", unit, "-c", node.write_config(), *options)


@pytest.mark.parametrize(
    "layout",
    ["manager-defaults", "every-service", "dashed-prefix", "template", "packaged", "variables"],
)
def test_the_unit_is_read_as_systemd_read_it(node, host, layout):
    ((unit, seen),) = replay(host, layout).items()
    service = ask_unit(host, node, "inspect", unit).report["service"]
    paths = {each["named_by"]: each["path"] for each in service["paths"]}
    assert paths["the server's command"] == seen["config"]
    for limit in ("open_files", "stop_timeout_s"):
        assert service["limits"][limit] == seen[limit]


@pytest.mark.parametrize("layout", ["packaged", "template"])
def test_the_enabled_unit_is_found(node, host, layout):
    named = node.config.replace(node.home / "b1.properties")
    moved = {"/etc/kafka/broker.properties": named, "%E/%p": node.home}
    (unit,) = replay(host, layout, moved)
    config = ask("inspect", *host.option).report["config"]
    assert (config["path"], config["source"]) == (str(named), f"from unit {unit}")


def test_a_restart_gets_the_new_user_only_after_a_reload(node, host):
    newer = replay(host, "not-reloaded", {"/etc/kafka/broker.properties": node.config})
    host.process(41, "kafka.Kafka", node.config)

    def after_changing(*paths):
        for path in host.root.rglob("*"):
            is_new = f"/{path.relative_to(host.root)}" in paths
            os.utime(path, (0, 2000 if is_new else 1000), follow_symlinks=False)
        answer = ask("restart", *host.option, "--only", "unit")
        return answer.rules("warn"), answer.report["nodes"][0]["user"]

    warnings, user = after_changing(*newer)
    assert warnings == ["unit.not-reloaded"]
    assert "runs the process" in user
    warnings, user = after_changing("/run/systemd/systemd-units-load")
    assert warnings == []
    assert user.startswith("nobody")


def test_a_sandbox_is_refused_where_the_server_did_not_work(node, host):
    for unit, seen in replay(host, "sandboxes").items():
        answer = ask_unit(host, node.use_dirs(seen["data"]), "start", unit, "--only", "unit")
        assert answer.rules() == ([] if seen["works"] else ["unit.sandbox-blocks"]), unit


@pytest.mark.parametrize("declared_in", ["fstab", "policy"])
def test_a_mount_point_that_is_bound_onto_itself_is_no_volume(node, host, declared_in):
    tables = replay(host, "unmounted")
    options = ["--only", "mount"]
    if declared_in == "policy":
        host.write("etc/fstab", "")
        options += ["--policy", host.write("policy.toml", f'[[mounts]]\npath = "{VOLUME}"\n')]
    node.use_dirs(f"{VOLUME}/kafka")
    for state, rules in (("mounted", []), ("unmounted", ["mount.not-mounted"])):
        use_mount_table(host, tables[state])
        assert ask_unit(host, node, "start", "kafka", *options).rules() == rules, state


def test_the_units_that_wrote_to_the_root_disk_were_warned_of(node, host):
    seen = replay(host, "late-volume")
    node.use_dirs(f"{VOLUME}/kafka")
    after_the_boot = ask_unit(host, node, "start", "kafka-plain", "--only", "mount")
    assert after_the_boot.rules() == ["mount.not-mounted"]
    use_mount_table(host, seen["before"])
    for unit, wrote in seen["wrote_to_root"].items():
        warnings = ask_unit(host, node, "start", unit, "--only", "mount").rules("warn")
        assert sorted(warnings) == [*(["mount.not-awaited"] * wrote), "mount.not-persistent"], unit
