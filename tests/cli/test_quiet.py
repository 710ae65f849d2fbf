import json

import pytest
from kafkalab import encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import about, run
from metadata_log import replicate
from screen import on_terminal

BLOCKER = "meta.version-blocks-rollback"


def seen(result):
    return result.returncode, result.stdout, result.stderr


@pytest.fixture
def replaced(migrated):
    """It has a refusal for a rollback, and a warning."""
    faults.meta_version(1)(migrated)
    migrated.set({"log.dir": "/unused"})
    return migrated


@pytest.mark.parametrize("command", ["start", "rollback", "verify", "meta convert --to 0"])
def test_a_go_is_silent(migrated, command):
    migrated.set({"log.dir": "/unused"})
    assert seen(run(*command.split(), *about(migrated), "-q")) == (0, "", "")


def test_a_clusters_go_is_silent(migrated):
    assert seen(run("cluster", "rollback", take_facts(migrated.world), "--quiet")) == (0, "", "")


def test_a_refusal_has_only_what_blocks_and_the_verdict(replaced):
    full, quiet = (run("rollback", *about(replaced), *options) for options in ([], ["-q"]))
    headings = [line for line in quiet.stdout.splitlines() if line[:1].strip()]
    assert headings == [f"REFUSE {BLOCKER} on node 1", full.stdout.splitlines()[-1]]
    assert "\n  run:    kafka-preflight meta convert" in quiet.stdout
    assert (quiet.returncode, "WARN config.ignored-key" in full.stdout) == (1, True)


def test_an_unknown_blocks_too(migrated):
    faults.blank(migrated)
    result = run("format", *about(migrated), "-q")
    assert (result.returncode, result.stdout.startswith("UNKNOWN ")) == (3, True)


def test_what_is_waived_is_left_out(replaced):
    assert seen(run("rollback", *about(replaced), "-q", "--waive", BLOCKER)) == (0, "", "")


def test_the_policy_can_ask_for_it(node, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text("[options]\nquiet = true\n")
    assert seen(run("start", *about(node), "--policy", policy)) == (0, "", "")
    assert run("inspect", *about(node), "--policy", policy).stdout


def test_errors_are_still_told():
    status, out, error = seen(run("start", "-q", "-c", "/nonexistent"))
    assert (status, out, "/nonexistent" in error) == (2, "", True)


def test_other_formats_and_files_stay_complete(replaced, tmp_path):
    full, quiet = (
        json.loads(run("rollback", *about(replaced), "-o", "json", *options).stdout)
        for options in ([], ["-q"])
    )
    assert [each["rule"] for each in quiet["findings"]] == [
        each["rule"] for each in full["findings"]
    ]
    for form in ("markdown", "html", "junit", "prometheus", "terraform", "text"):
        to_file = ["--output-file", tmp_path / form] * (form == "text")
        text = run("rollback", *about(replaced), "-q", "-o", form, *to_file).stdout
        assert "config.ignored-key" in (to_file[1].read_text() if to_file else text), form


def test_a_wrapped_command_is_all_that_speaks(node):
    assert seen(run("start", *about(node), "-q", "--", "echo", "up")) == (0, "up\n", "")


def test_a_patch_comes_alone(migrated):
    patch = run("rollback", *about(migrated), "-o", "patch")
    assert patch.stderr
    assert seen(run("rollback", *about(migrated), "-o", "patch", "-q"))[:2] == seen(patch)[:2]
    assert "go: " not in run("rollback", *about(migrated), "-o", "patch", "-q").stderr


def test_a_plan_is_shown_until_it_is_applied(replaced):
    user = f"--user={replaced.dirs[0].stat().st_uid}:{replaced.dirs[0].stat().st_gid}"
    convert = ["meta", "convert", "--to=0", *about(replaced), user, "-q"]
    assert "add --apply" in run(*convert).stdout
    assert seen(run(*convert, "--apply")) == (0, "", "")
    assert run("rollback", *about(replaced)).returncode == 0


def test_waiting_shows_no_progress(stage):
    broker = stage("kraft").brokers[0]
    faults.hold_lock(broker)
    replicate(broker, [1, 2, 3], [2, 3], encode.broker(1))
    waiting = ["ready", *about(broker), "--wait=1"]
    assert "\rwaiting, " in on_terminal(*waiting)
    assert "\r" not in on_terminal(*waiting, "-q")


def test_verify_shows_no_progress_bar(node):
    size = sum(path.stat().st_size for path in node.dirs[0].rglob("*.log"))
    slowly = ["verify", node.dirs[0], f"--rate-limit={size}"]
    assert "\r[" in on_terminal(*slowly)
    assert on_terminal(*slowly, "-q") == ""
