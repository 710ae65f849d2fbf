"""Findings of one kind are told once."""

import html
import re
import xml.etree.ElementTree as xml

import pytest
from fleet import write_fleet
from kafkalab import encode, faults
from kafkalab.gate import about, ask, run

SCREENFUL = 40
BLOCKER = "meta.version-blocks-rollback"


def damage(node, count, size=lambda number: number + 1):
    """Returns the files. Each size of record gives another message."""
    for number in range(count):
        first, second = (encode.batch(at, [encode.record(b"x" * size(number))]) for at in (0, 1))
        faults.write(f"t-{number}/{0:020}.log", first[:-1] + b"!" + second)(node)
    return [f"{node.dirs[0]}/t-{number}/{0:020}.log" for number in range(count)]


def shown(files, text):
    return sum(file in text for file in files)


@pytest.mark.parametrize("size", [lambda number: number + 1, lambda _: 1], ids=["own", "same"])
@pytest.mark.parametrize("form", ["text", "markdown"])
def test_200_damaged_partitions_are_a_screenful(node, form, size):
    files = damage(node, 200, size)
    verify = ["verify", node.dirs[0], "-o", form]
    text = run(*verify).stdout.replace("\\", "")
    assert (shown(files, text), len(text.splitlines()) < SCREENFUL) == (3, True)
    assert re.search(r"and 197 more\b.*--all-findings", text)
    assert shown(files, run(*verify, "--all-findings").stdout.replace("\\", "")) == 200


def test_the_other_formats_keep_every_finding(node):
    files = damage(node, 200)
    verify = ["verify", node.dirs[0], "-o"]
    for form in ("json", "html", "junit"):
        assert shown(files, run(*verify, form).stdout) == 200
    assert xml.fromstring(run(*verify, "junit").stdout)[0].get("failures") == "200"
    assert 'level="refuse"} 200' in run(*verify, "prometheus").stdout


def test_a_short_list_is_shown_whole(node):
    files = damage(node, 5)
    text = run("verify", node.dirs[0]).stdout
    assert (shown(files, text), text.count("REFUSE "), text.count("remedy: ")) == (5, 1, 1)
    assert "--all-findings" not in text


def test_each_example_has_its_own_command_and_the_rest_are_announced(node):
    damage(node, 20)
    start = ["start", *about(node), "--deep"]
    findings = [each for each in ask(*start).findings("refuse") if each["damage"]]
    commands = {each["command"] for each in findings}
    text = run(*start).stdout
    assert (len(commands), shown(commands, text)) == (20, 3)
    assert "and 17 more, with their own commands" in text
    assert text.index(findings[0]["remedy"]) < text.index(findings[0]["command"])
    assert shown(commands, run(*start, "--all-findings").stdout) == 20
    assert shown(commands, html.unescape(run(*start, "-o", "html").stdout)) == 20


def test_a_remedy_that_names_its_own_path_is_never_merged_away(node):
    """The messages are all the same."""
    folders = [f"t-{number}.{'a' * 32}-future" for number in range(8)]
    for folder in folders:
        faults.write(f"{folder}/{0:020}.log", encode.batch(1 << 33, [encode.record(b"x")]))(node)
    start = ["start", *about(node), "--deep"]
    findings = [each for each in ask(*start).findings("refuse") if each["damage"]]
    remedies = {each["remedy"] for each in findings}
    assert shown(folders, " ".join(remedies)) == 8
    text = run(*start).stdout
    assert (text.count(f"REFUSE {findings[0]['rule']}"), shown(remedies, text)) == (1, 3)
    assert "and 5 more, with their own remedies" in text


def test_a_waived_finding_is_of_another_kind(node):
    files = damage(node, 20)
    rule = ask("verify", node.dirs[0]).rules()[0]
    text = run("verify", node.dirs[0], "--waive", f"{rule}:{files[7]}").stdout
    assert re.findall(r"^[A-Z]+ .*", text, re.MULTILINE) == [
        f"REFUSE {rule}: 19 findings",
        f"WAIVED {rule}",
    ]
    assert files[7] in text.split("WAIVED")[1]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_fleets_refusal_is_told_once_with_its_nodes(migrated, form):
    faults.meta_version(1)(migrated)
    rollback = ["cluster", "rollback", write_fleet(migrated.world, 300), "-o", form]
    text = run(*rollback).stdout
    assert len(re.findall(rf"{BLOCKER}`? on 300 nodes \(1, 102-400\)", text)) == 1
    assert (text.count("meta convert"), len(text.splitlines()) < 3 * SCREENFUL) == (1, True)
    assert len(re.findall(rf"{BLOCKER}`? on node ", run(*rollback, "--all-findings").stdout)) == 300
