import datetime

import pytest
from kafkalab import faults
from kafkalab.gate import about, ask_node, run

RULE = "layout.foreign-directory"
TODAY = datetime.datetime.now(datetime.UTC).date()


@pytest.fixture
def judge(node, tmp_path):
    faults.mkdir("lost+found")(node)

    def with_policy(text, *options):
        (tmp_path / "policy.toml").write_text(text)
        return ask_node(node, "start", "--policy", tmp_path / "policy.toml", *options)

    return with_policy


def waiver(extra=""):
    return f'[[waivers]]\nrule = "{RULE}"\nreason = "ticket 12"\n{extra}\n'


def test_a_waived_finding_is_still_printed(judge):
    answer = judge(waiver(f"node = 1\nexpires = {TODAY + datetime.timedelta(days=1)}"))
    assert answer.status == 0
    assert answer.finding(RULE)["waived"]
    assert "ticket 12" in answer.finding(RULE)["waiver_reason"]


def test_an_expired_waiver_stops_working(judge):
    answer = judge(waiver(f"expires = {TODAY - datetime.timedelta(days=1)}"))
    assert answer.rules() == [RULE]
    assert "policy.expired-waiver" in answer.rules("warn")


def test_a_waiver_keeps_to_its_node_and_path(judge, node):
    assert judge(waiver(f'path = "{node.dirs[0]}/"')).status == 0
    assert judge(waiver('node = "2"')).rules("note") == []
    elsewhere = judge(waiver('path = "/elsewhere"'))
    assert (elsewhere.status, elsewhere.rules("note")) == (1, ["policy.unused-waiver"])


def test_waivers_on_the_command_line_and_in_the_environment(judge, node):
    assert judge("", "--waive", f"{RULE}:{node.dirs[0]}").status == 0
    node.environment["KAFKA_PREFLIGHT_WAIVE"] = f"mount.volatile,{RULE}"
    assert judge("").status == 0


def test_waiving_a_cause_shows_its_consequences(node):
    faults.remove_meta()(node)
    assert ask_node(node, "start", "--waive", "meta.orphaned-data").rules() == ["meta.unformatted"]


def test_levels(judge):
    assert RULE in judge(f'[levels]\n"{RULE}" = "warn"').rules("warn")
    assert RULE not in str(judge(f'[levels]\n{RULE} = "off"').report)


def test_options_are_defaults_that_the_command_line_beats(judge):
    assert judge('[options]\nonly = ["meta", "config"]').status == 0
    assert judge('[options]\nonly = "meta"', "--only", "layout").status == 1
    assert "meta.cluster-id-mismatch" in judge('[options]\ncluster_id = "other"').rules()


def test_strict(node):
    node.set({"log.dir": "/unused"})
    assert ask_node(node, "start", "--only", "config").status == 0
    assert ask_node(node, "start", "--only", "config", "--strict").rules() == ["config.ignored-key"]


def test_strict_accepts_a_disk_that_offers_no_health_report(node, host):
    answer = ask_node(node, "start", "--only", "disk", "--strict", *host.option)
    assert answer.status == 0
    assert answer.gaps()["disk.smart-failing"]["routine"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[threshold]", ":1: unknown key threshold; did you mean thresholds?"),
        ("[thresholds]\nspace_warn_percnt = 1", ":2: unknown key space_warn_percnt; did you mean space_warn_percent?"),
        ("[thresholds]\nspace_warn_percent = 300", "from 0 to 101"),
        ('[levels]\n"mount.volatil" = "off"', ":2: no rule is called mount.volatil; did you mean mount.volatile?"),
        ('[levels]\n"mount.volatile" = "loud"', "must be off, note"),
        ('[levels]\n"mount.unresponsive" = "off"', "only a waiver"),
        ("[options]\nstrickt = true", "did you mean strict?"),
        ('[options]\nstrict = "yes"', "true or false"),
        (f'[[waivers]]\nrule = "{RULE}"', "reason is missing"),
        (waiver('expires = "soon"'), "must be a date"),
        ('[[mounts]]\npath = "data"', "absolute"),
        ("version = 2", "version 1 only"),
        ("[options", ":1: not TOML"),
        ("[=]", ":1: not TOML"),
        ("version = 1\u044f", ":1: not TOML"),
    ],
)  # fmt: skip
def test_a_bad_policy_exits_2(node, tmp_path, text, cause):
    (tmp_path / "policy.toml").write_text(text)
    result = run("start", *about(node), "--policy", tmp_path / "policy.toml")
    assert result.returncode == 2
    assert "policy.toml" in result.stderr
    assert cause in result.stderr


def test_unknown_names_on_the_command_line(node):
    assert "did you mean layout?" in run("start", *about(node), "--only", "layuot").stderr
    assert run("start", *about(node), "--waive", "nothing").returncode == 2
