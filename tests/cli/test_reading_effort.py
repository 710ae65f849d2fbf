"""How often a gate reads, waits and starts threads, counted in system calls."""

import json
import shutil

import pytest
from injection import traced
from kafkalab import damage, encode, faults
from kafkalab.gate import about, ask, ask_node


def multiply(node, count):
    for number in range(count):
        shutil.copytree(node.partition(), node.dirs[0] / f"more-{number}")


def test_damaged_partitions_of_a_running_broker_wait_together(node):
    damage.in_batch(damage.segment(100), 50, damage.bad_checksum)(node)
    multiply(node, 20)
    stopped = ask("verify", node.dirs[0]).report
    faults.hold_lock(node)
    running = ask("verify", node.dirs[0]).report
    for report in (running, stopped):
        assert sum(1 + len(each["also"]) for each in report["findings"]) == 21
    assert running["scanned"]["files"] == stopped["scanned"]["files"]
    _, calls = traced(["-e", "trace=clock_nanosleep"], "verify", node.dirs[0])
    # qemu-user has a thread of its own that sleeps for 10 ms.
    assert sum("clock_nanosleep(" in call and "=10000000}" not in call for call in calls) == 2


@pytest.mark.parametrize("runs", [False, True])
def test_an_active_segment_with_no_index_is_read_once(node, runs):
    folder = node.dirs[0] / "large-0"
    folder.mkdir()
    segment = folder / f"{0:020}.log"
    segment.write_bytes(b"".join(encode.batch(n, [encode.record(bytes(9000))]) for n in range(200)))
    if runs:
        faults.hold_lock(node)
    scanned = ask("verify", folder).report["scanned"]
    assert scanned == {"files": 1, "bytes": pytest.approx(segment.stat().st_size, rel=0.001)}


def test_reading_ahead_changes_no_finding(node):
    """Under strace the walk waits at every call, as it does for a cold disk."""
    multiply(node, 100)
    (node.dirs[0] / "more-90/leader-epoch-checkpoint").write_text("damaged")
    warm = ask_node(node, "start")
    assert warm.rules() == ["layout.malformed-checkpoint"]
    cold, calls = traced(["-e", "trace=openat"], "start", *about(node), "-o", "json")
    assert json.loads(cold.stdout)["findings"] == warm.report["findings"]
    readers = {call.split()[0] for call in calls if '"more-' in call}
    assert len(readers) > 1
