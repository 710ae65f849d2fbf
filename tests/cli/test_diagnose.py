"""What `diagnose` reads, what it says of the rest, and when it calls a cause gone."""

import bz2
import gzip
import io
import json
import lzma
import os
import subprocess
import tarfile
import zipfile

import pytest
from kafkalab import faults
from kafkalab.gate import PROGRAM, about, ask, run
from kafkalab.images import FIXTURES
from test_hostile_input import CAPPED

# Written by journalctl of systemd 252.
JOURNALS = FIXTURES / "samples" / "journal-output"
HEALTHY = b"[2026-12-25 10:00:00,000] INFO Kafka Server started (kafka.server.KafkaServer)\n"
FULL_DISK = b"""\
[2026-12-25 10:00:01,000] ERROR Error while appending records to t-0 in dir /d
org.apache.kafka.common.errors.KafkaStorageException: wrapped
\tat kafka.log.UnifiedLog.append(UnifiedLog.scala:1)
Caused by: java.io.IOException: No space left on device
"""


def write(path, content, age=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (0, 1_800_000_000 - age))
    return path


def causes(answer):
    return [(each["cause"], each["count"]) for each in answer.report["symptoms"]]


def names(logs):
    return [os.path.basename(each["file"]) for each in logs]


def test_a_folder_is_read_oldest_first_and_says_what_it_passes_over(tmp_path):
    write(tmp_path / "server.log", HEALTHY + FULL_DISK)
    write(tmp_path / "server.log.2026-12-25-09", FULL_DISK, age=10)
    oldest = write(tmp_path / "old" / "server.log.2.gz", gzip.compress(FULL_DISK), age=20)
    write(tmp_path / "kafka-request.log", b"")
    write(tmp_path / "kafkaServer-gc.log.0", b"[0.1s][info][gc] Map failed\n")
    write(tmp_path / "java_pid7.hprof", b"JAVA PROFILE 1.0.2" + bytes(range(256)))
    write(tmp_path / ".server.log.swp", FULL_DISK)
    write(tmp_path / "data" / "meta.properties", b"version=1\n")
    (tmp_path / "server.log.link").symlink_to("server.log")
    (tmp_path / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "pipe")

    answer = ask("diagnose", tmp_path)
    assert (answer.status, causes(answer), answer.report["unread"]) == (1, [("disk full", 3)], [])
    assert answer.report["symptoms"][0]["file"] == str(oldest)
    assert [os.path.basename(each) for each in answer.report["files"]] == [
        "server.log.2.gz",
        "server.log.2026-12-25-09",
        "server.log",
    ]
    passed_over = names(answer.report["passed_over"])
    assert sorted(passed_over) == sorted(
        {path.name for path in tmp_path.iterdir()}
        - {"old", "server.log", "server.log.2026-12-25-09"}
    )
    printed = run("diagnose", tmp_path).stdout
    assert all(name in printed for name in passed_over)


def test_a_healthy_folder_is_clean(tmp_path):
    write(tmp_path / "server.log", HEALTHY)
    write(tmp_path / "controller.log", HEALTHY)
    write(tmp_path / "kafka-request.log", b"")
    result = run("diagnose", tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.endswith("no storage cause in 2 lines of 2 files\n")


def test_a_folder_too_deep_is_not_called_clean(tmp_path):
    write(tmp_path / "server.log", HEALTHY)
    write(tmp_path.joinpath(*"123456789", "server.log"), FULL_DISK)
    answer = ask("diagnose", tmp_path)
    assert (answer.status, names(answer.report["unread"])) == (2, ["9"])


@pytest.mark.parametrize("form", ["json", "json-pretty", "verbose", "verbose-in-colour"])
def test_each_form_of_the_journal_gives_the_result_of_its_plain_form(form):
    answer = ask("diagnose", JOURNALS / form)
    # The _CMDLINE field of each entry says "Permission denied".
    assert causes(answer) == [("disk full", 1), ("open files", 1), ("read-only", 1), ("config", 1)]
    assert causes(answer) == causes(ask("diagnose", JOURNALS / "short"))
    assert (answer.status, answer.report["lines"], answer.report["unread"]) == (1, 13, [])
    assert [each["text"] for each in answer.report["symptoms"][1:]] == [
        "java.io.IOException: Too many open files",
        "[2026-12-25 10:00:03,000] ERROR Failed to write /d/x: Read-only file system",
        "Invalid value [hidden]",
    ]


def entry(message, **fields):
    return json.dumps({"__CURSOR": "s=1;i=1", **fields, "MESSAGE": message}) + "\n"


@pytest.mark.parametrize(
    "message",
    [
        "ERROR Permission denied for pass\x1b[1mword=hunter2",
        list(b"ERROR Permission denied \xff for password=hunter2"),
        ["INFO first of two values", list(b"ERROR Permission denied for password=hunter2")],
    ],
    ids=["colour", "bytes", "several-values"],
)
def test_secrets_in_a_journal_stay_hidden(message):
    for form in ("text", "json"):
        printed = run("diagnose", "-", "-o", form, input=entry(message)).stdout
        assert "Permission denied [hidden]" in printed and "hunter2" not in printed


@pytest.mark.parametrize("form", ["json", "json-pretty"])
def test_a_cut_journal_gives_its_whole_entries(form, tmp_path):
    cut = write(tmp_path / "journal", (JOURNALS / form).read_bytes()[:-40])
    answer = ask("diagnose", cut)
    assert (answer.status, len(causes(answer))) == (1, 4)
    assert "cut short" in answer.report["unread"][0]["reason"]


def test_an_entry_over_the_limit_does_not_end_the_rest():
    text = entry("INFO " + "x" * (4 << 20)) + entry("ERROR Read-only file system")
    answer = ask("diagnose", "-", input=text)
    assert (causes(answer), names(answer.report["unread"])) == ([("read-only", 1)], ["-"])


def test_messages_that_journalctl_left_out_are_not_called_clean():
    answer = ask("diagnose", "-", input=entry("INFO started") + entry(None))
    assert answer.status == 2
    assert "--all" in answer.report["unread"][0]["remedy"]
    unread = ask("diagnose", JOURNALS / "verbose-without-all").report["unread"]
    assert "--all" in unread[0]["remedy"]


@pytest.mark.parametrize(
    "text",
    [
        '{"level":"ERROR","message":"Read-only file system"}\n',
        '{\n  "level": "ERROR",\n  "message": "Read-only file system"\n}\n',
        "{\nERROR Read-only file system\n",
    ],
    ids=["one-line", "several-lines", "lone-brace"],
)
def test_other_json_is_read_as_text(text):
    answer = ask("diagnose", "-", input=text)
    assert (causes(answer), answer.report["unread"]) == ([("read-only", 1)], [])


def test_a_line_of_the_kernel_is_no_part_of_the_information_before_it():
    kernel = "Dec 25 10:00:01 b1 kernel: sd 0:0:0:0: rejecting I/O to offline device\n"
    dump = "\tssl.provider = Permission denied\n"
    answer = ask("diagnose", "-", input=HEALTHY.decode() + dump + kernel)
    assert causes(answer) == [("I/O error", 1)]


QUIET_THEN_FULL = b"INFO Retrying after Permission denied\n\n" + FULL_DISK


def coloured(text, escape):
    for word in (b"INFO", b"ERROR", b"space"):
        text = text.replace(word, escape + b"[1;31m" + word + escape + b"[m")
    return text


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + QUIET_THEN_FULL,
        QUIET_THEN_FULL.replace(b"\n", b"\r\n"),
        coloured(QUIET_THEN_FULL, b"\x1b"),
        coloured(QUIET_THEN_FULL, b"#033"),
        bytes(100_000) + QUIET_THEN_FULL,
        QUIET_THEN_FULL.replace(b"Caused", bytes(10_000) + b"Caused"),
        QUIET_THEN_FULL.replace(b"wrapped", b"\0\1\2\3" * 30),
    ],
    ids=[
        "bom",
        "crlf",
        "colour",
        "colour-in-syslog",
        "copytruncate",
        "zeros-of-a-crash",
        "raw-bytes",
    ],
)
def test_decoration_does_not_change_the_result(content, tmp_path):
    clean = ask("diagnose", write(tmp_path / "server.log", QUIET_THEN_FULL))
    assert causes(clean) == [("disk full", 1)]
    assert ask("diagnose", write(tmp_path / "server.log", content)) == clean


def test_a_journal_with_a_bom_and_crlf(tmp_path):
    content = (JOURNALS / "json-pretty").read_bytes()
    clean = ask("diagnose", write(tmp_path / "journal", content))
    saved = b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
    assert ask("diagnose", write(tmp_path / "journal", saved)) == clean


def test_gzip_is_known_when_a_pipe_gives_one_byte_at_a_time():
    command = [PROGRAM, "diagnose", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    packed = gzip.compress(FULL_DISK)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        process.stdin.write(packed[:1])
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        assert b"disk full" in process.communicate(packed[1:])[0]


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("server.log", content)
    return packed.getvalue()


def tarred(content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("server.log")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


UNREADABLE = {
    "xz": (lzma.compress(FULL_DISK), "xz -dc"),
    "bzip2": (bz2.compress(FULL_DISK), "bzip2 -dc"),
    "zstd": (b"\x28\xb5\x2f\xfd\x04\x58" + FULL_DISK, "zstd -dc"),
    "lz4": (b"\x04\x22\x4d\x18\x64\x40" + FULL_DISK, "lz4 -dc"),
    "zip": (zipped(FULL_DISK), "unzip"),
    "tar.gz": (tarred(FULL_DISK), "tar -xf"),
    "utf-16": (FULL_DISK.decode().encode("utf-16"), "iconv"),
    "utf-16-without-bom": (FULL_DISK.decode().encode("utf-16-be"), "iconv"),
    "utf-16-in-gzip": (gzip.compress(FULL_DISK.decode().encode("utf-16")), "UTF-16"),
    "journal": (b"LPKSHHRH" + bytes(256) + FULL_DISK, "journalctl --all --file"),
    "segment": (min((FIXTURES / "samples" / "segment").iterdir()).read_bytes(), "binary"),
    "gzip-header": (gzip.compress(FULL_DISK)[:10], "cut short"),
}
EMPTY = {
    "empty": (b"", "empty"),
    "blank": (b"\n \n", "empty"),
    "zeros": (bytes(4096), "empty"),
    "empty-gzip": (gzip.compress(b""), "empty"),
}


def assert_an_error(result, *words):
    assert (result.returncode, result.stdout) == (2, "")
    assert all(str(word) in result.stderr for word in words), result.stderr


@pytest.mark.parametrize("kind", UNREADABLE | EMPTY)
def test_what_cannot_be_read_is_an_error(kind, tmp_path):
    content, word = (UNREADABLE | EMPTY)[kind]
    log = write(tmp_path / "server.log", content)
    for form in ("text", "json"):
        assert_an_error(run("diagnose", log.name, "-o", form, cwd=tmp_path), log.name, word)


@pytest.mark.parametrize("kind", UNREADABLE)
def test_one_unreadable_file_does_not_end_the_rest(kind, tmp_path):
    write(tmp_path / "server.log.1", UNREADABLE[kind][0], age=10)
    write(tmp_path / "server.log", HEALTHY)
    result = run("diagnose", tmp_path)
    assert result.returncode == 2 and "no storage cause" not in result.stdout
    assert "server.log.1" in result.stdout and "server.log.1" in result.stderr

    write(tmp_path / "server.log", FULL_DISK)
    answer = ask("diagnose", tmp_path)
    assert (answer.status, causes(answer)) == (1, [("disk full", 1)])
    assert names(answer.report["unread"]) == ["server.log.1"]


def test_a_cut_or_missing_file_does_not_end_the_rest(tmp_path):
    cut = write(tmp_path / "cut.gz", gzip.compress(FULL_DISK + HEALTHY * 5000)[:-30])
    last = write(tmp_path / "server.log", b"ERROR Too many open files\n")
    answer = ask("diagnose", cut, tmp_path / "missing.log", last)
    assert causes(answer) == [("disk full", 1), ("open files", 1)]
    assert names(answer.report["unread"]) == ["cut.gz", "missing.log"]


@pytest.mark.parametrize("text", ["", "-- No entries --\n"])
def test_an_empty_pipe_is_an_error(text):
    assert_an_error(run("diagnose", "-", input=text), "standard input", "unit name")


def test_a_folder_without_logs_is_an_error(tmp_path, node):
    assert_an_error(run("diagnose", tmp_path), tmp_path, "is empty")
    write(tmp_path / "kafka-request.log", b"")
    assert_an_error(run("diagnose", tmp_path), tmp_path, "no server log")
    assert_an_error(run("diagnose", node.dirs[0]), "Kafka's data", "verify")


def test_a_long_line_takes_bounded_memory(tmp_path):
    log = write(tmp_path / "log.gz", gzip.compress(b"x" * (1 << 20)) * 1100)
    assert ask("diagnose", log, **CAPPED).report["lines"] == 1


def now(node, line, *options):
    line = line.format(dir=node.dirs[0])
    (symptom,) = ask("diagnose", "-", *about(node), *options, input=line).report["symptoms"]
    return symptom


FOREIGN = "ERROR Found directory {dir}/lost+found, which is not in the form of topic-partition"
CORRUPT = "ERROR Record is corrupt (stored crc = 1, computed crc = 2)"
OTHER_CLUSTER = "ERROR Invalid cluster.id in: {dir}/meta.properties. Expected a, but read b"


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (FOREIGN, []),
        ("ERROR Error in dir {dir}\njava.io.IOException: No space left on device", []),
        ("java.nio.file.AccessDeniedException: {dir}/orders-0", []),
        (CORRUPT, ["--deep"]),
    ],
    ids=["layout", "full", "permissions", "deep"],
)
def test_a_cause_is_gone_where_its_rule_looked(node, line, options):
    symptom = now(node, line, *options)
    assert (symptom["still_there"], symptom["why_unknown"]) == (False, "")


@pytest.mark.parametrize(
    ("line", "why"),
    [
        (CORRUPT, "--deep"),
        ("ERROR Attempt to append an offset 1 to position 2", "--deep"),
        ("ERROR Disk quota exceeded", "--probe"),
        (OTHER_CLUSTER, "--cluster-id"),
        ("ERROR Error while creating ephemeral at /brokers/ids/1", "does not apply"),
        ("ERROR Log directory {dir} is already formatted", "gate does not run"),
        ("ERROR myid file is missing", "another kind of server"),
        ("WARN Found invalid messages in log segment {dir}/t-0/0.log", "already truncated"),
        ("java.io.FileNotFoundException: /var/log/x (No space left on device)", "outside"),
        ("ERROR Error in dir {dir}\njava.nio.file.AccessDeniedException: /tmp/x", "outside"),
        (FOREIGN.replace("{dir}", "{dir}-old"), "outside"),
        ("java.io.IOException: No space left on device", "names no path"),
        ("ERROR Error in dir {dir}\njava.io.IOException: Input/output error", "fail again"),
        ("ERROR Invalid value 1 for configuration replica.fetch.max.bytes: no", "--ask-kafka"),
        ("java.lang.ClassNotFoundException: com.example.Authorizer", "plug-ins"),
        ("ERROR Shutdown broker because all log dirs in {dir} have failed", "several"),
        ("ERROR Unable to replay PartitionChangeRecord", "intact"),
        ("ERROR Metadata quorum unavailable", "No rule"),
    ],
)
def test_otherwise_it_says_why_it_cannot_tell(node, line, why):
    symptom = now(node, line)
    assert symptom["still_there"] is None
    assert why in symptom["why_unknown"]


SMALL_SEGMENTS = "ERROR Invalid value 65536 for configuration segment.bytes: too small"


def test_a_rule_about_the_config_needs_the_release(node):
    assert now(node, SMALL_SEGMENTS)["still_there"] is False
    (symptom,) = ask("diagnose", "-", "-c", node.config, input=SMALL_SEGMENTS).report["symptoms"]
    assert (symptom["still_there"], "--kafka-version" in symptom["why_unknown"]) == (None, True)


def test_a_rule_that_draws_on_peers_cannot_tell_alone(stage):
    symptom = now(stage("kraft").brokers[0], SMALL_SEGMENTS)
    assert (symptom["still_there"], "--peer" in symptom["why_unknown"]) == (None, True)


def test_a_corrupt_record_may_be_the_leaders(stage):
    symptom = now(stage("kraft").brokers[0], CORRUPT, "--deep")
    assert (symptom["still_there"], "leader" in symptom["why_unknown"]) == (None, True)


def test_no_policy_makes_a_cause_go_away(node, tmp_path):
    faults.mkdir("lost+found")(node)
    rule = "layout.foreign-directory"
    waiver = f'[[waivers]]\nrule = "{rule}"\nreason = "known"\n'
    symptom = now(node, FOREIGN, "--policy", write(tmp_path / "a.toml", waiver.encode()))
    assert (symptom["still_there"], symptom["findings"][0]["waived"]) == (True, True)
    turned_off = f'[levels]\n"{rule}" = "off"\n'
    symptom = now(node, FOREIGN, "--policy", write(tmp_path / "b.toml", turned_off.encode()))
    assert (symptom["still_there"], "policy" in symptom["why_unknown"]) == (None, True)


def test_a_finding_that_hides_the_cause_is_named(node):
    node.overrides.append("num.io.threads=0")
    assert "config.invalid-value" in now(node, FOREIGN)["why_unknown"]
    faults.mkdir("lost+found")(node)
    symptom = now(node, FOREIGN)
    assert symptom["still_there"] is True
    assert [each["rule"] for each in symptom["findings"]] == ["config.invalid-value"]


def test_the_text_tells_gone_from_not_known(node):
    def printed(*options):
        return run("diagnose", "-", *about(node), *options, input=CORRUPT).stdout

    assert "The cause is gone." in printed("--deep")
    assert "It is not known" in printed() and "is gone" not in printed()


def test_a_small_length_that_is_damaged_is_a_storage_cause(stage):
    server = stage("zookeeper").zookeeper
    for log in server.home.rglob("version-2/log.*"):
        with log.open("r+b") as file:
            file.seek(24)  # The length of the first entry.
            file.write((3_000_000).to_bytes(4, "big"))
    line = "java.io.IOException: Unreasonable length = 3000000"
    answer = ask("diagnose", "-", *about(server), input=line)
    assert (answer.status, causes(answer)) == (1, [("corruption", 1)])


def test_errors_that_it_does_not_know_are_counted(tmp_path):
    log = tmp_path / "server.log"
    log.write_bytes(FULL_DISK + b"[2026-12-25 10:00:02,000] ERROR The login failed\n" * 2 + HEALTHY)
    assert ask("diagnose", log).report["other_errors"] == 2
    assert "also have 2 errors" in run("diagnose", log).stdout
