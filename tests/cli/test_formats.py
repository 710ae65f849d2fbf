import gzip
import html.parser
import json
import os
import subprocess
import xml.etree.ElementTree as xml

import pytest
from kafkalab import faults, outcomes
from kafkalab.gate import PROGRAM, about, ask, run
from kafkalab.releases import K39

NASTY = b"<img src=x>|`$(touch x)`\"'\n\x1b[31m\xff]]>"
FORMATS = ["text", "json", "markdown", "html", "junit", "prometheus", "terraform"]


@pytest.fixture
def report(node):
    os.mkdir(bytes(node.dirs[0]) + b"/" + NASTY)
    return lambda form, *options: run("start", *about(node), "-o", form, *options)


@pytest.mark.parametrize("form", FORMATS)
def test_a_nodes_text_stays_text(report, form):
    result = report(form)
    assert result.returncode == (0 if form == "terraform" else 1)
    assert "layout.foreign-directory" in result.stdout
    assert "\x1b" not in result.stdout
    result.stdout.encode("utf-8", errors="strict")


def test_documents_hold_no_markup_of_the_nodes(report):
    tags = []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(report("html").stdout)
    assert "table" in tags
    assert not {"img", "script", "link"} & set(tags)
    assert "\\<img src=x\\>\\|\\`" in report("markdown").stdout
    suite = xml.fromstring(report("junit").stdout)[0]
    assert (suite.get("failures"), len(suite.findall("*/failure")), int(suite.get("tests"))) == (
        "1",
        1,
        len(suite),
    )


def test_terraform_gets_only_strings(report):
    result = json.loads(report("terraform").stdout)
    assert all(isinstance(value, str) for value in result.values())
    assert result["verdict"] == json.loads(result["report"])["verdict"] == "refuse"


def test_a_remedys_command_is_safely_quoted(stage, tmp_path):
    node = stage("zk").brokers[0]
    faults.meta_version(1)(node)
    config = node.config.rename(node.home / "it's $(touch planted)\n.properties")
    command = ask("start", "-c", config).finding("meta.version-blocks-rollback")["command"]
    echoed = subprocess.run(
        ["bash", "-c", f"printf '%s\\0' {command}"], capture_output=True, cwd=tmp_path, check=True
    )
    assert bytes(config) in echoed.stdout.split(b"\0")
    assert not (tmp_path / "planted").exists()


def test_the_output_file_is_replaced_whole(report, tmp_path):
    path = tmp_path / "kafka.prom"
    path.write_text("old")
    path.chmod(0o640)
    with path.open() as held_by_a_reader:
        assert report("prometheus", "--output-file", path).stdout == ""
        assert held_by_a_reader.read() == "old"
    assert 'verdict="refuse"} 1' in path.read_text()
    assert (path.stat().st_mode & 0o777, os.listdir(tmp_path)) == (0o640, ["kafka.prom"])
    assert report("text", "--output-file", "/dev/null").returncode == 1
    assert report("text", "--output-file", tmp_path / "no" / "file").returncode == 2


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_a_report_that_nobody_could_read_is_no_go(node, redirection):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", PROGRAM, "start", "-c", node.config]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, "cannot write the report" in result.stderr) == (2, True)


FULL_DISK = """\
Dec 25 10:00:01 b1 kafka[7]: [2026-12-25 10:00:01,000] ERROR Error while appending records to t-0 in dir /d
Dec 25 10:00:01 b1 kafka[7]: org.apache.kafka.common.errors.KafkaStorageException: wrapped
Dec 25 10:00:01 b1 kafka[7]:         at kafka.log.UnifiedLog.append(UnifiedLog.scala:1)
Dec 25 10:00:01 b1 kafka[7]: Caused by: java.io.IOException: No space left on device
"""


def symptoms(text, *options):
    answer = ask("diagnose", "-", *options, input=text)
    return answer.status, [
        (each["cause"], each["count"], each["transient"]) for each in answer.report["symptoms"]
    ]


def test_diagnose_follows_caused_by_and_groups_repeats(tmp_path):
    assert symptoms(FULL_DISK * 3) == (1, [("disk full", 3, False)])
    packed = gzip.compress(FULL_DISK.encode() * 5000)
    (tmp_path / "log.gz").write_bytes(packed + packed)
    assert ask("diagnose", tmp_path / "log.gz").report["symptoms"][0]["count"] == 10000
    (tmp_path / "log.gz").write_bytes(packed[:-30])
    answer = ask("diagnose", tmp_path / "log.gz")
    assert (answer.status, len(answer.report["unread"])) == (1, 1)


@pytest.mark.parametrize(
    ("line", "status", "cause", "transient"),
    [
        ("WARN java.io.IOException: Too many open files", 1, "open files", False),
        ("WARN fsync-ing the write ahead log in SyncThread:0 took 2310ms", 1, "slow fsync", False),
        (
            "INFO Command mntr is not executed because it is not in the whitelist.",
            1,
            "blocked four-letter word",
            False,
        ),
        ("ERROR Record batch CRC mismatch", 1, "corruption", False),
        ("WARN Error: NOT_LEADER_OR_FOLLOWER", 0, "lost leadership", True),
        ("WARN Error: NOT_LEADER_FOR_PARTITION", 0, "lost leadership", True),
        ("ERROR Metadata quorum unavailable", 0, "no quorum", False),
    ],
)
def test_diagnose_tells_storage_from_the_rest(line, status, cause, transient):
    assert symptoms(f"[2026-12-25 10:00:01,000] {line}\n") == (status, [(cause, 1, transient)])


def test_diagnose_says_whether_the_cause_is_still_there(node):
    log = "\n".join(outcomes.recorded(K39)["start/combined/lost-and-found"]["log"])
    log = log.replace("/lab/", f"{node.world.root}/")

    def still_there():
        return ask("diagnose", "-", *about(node), input=log).report["symptoms"][0]["still_there"]

    assert still_there() is False
    faults.mkdir("lost+found")(node)
    assert still_there() is True
