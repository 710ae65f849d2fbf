"""--help and explain: what they show, and how it fits a terminal."""

import re

import pytest
from kafkalab.gate import REPOSITORY, about, ask, run
from screen import on_terminal

COMMANDS = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", run("--help").stdout, re.MULTILINE)
PLAIN = {"NO_COLOR": "1"}


def groups_of(command):
    text = run(*command.split(), "--help").stdout
    return {
        title: re.findall(r"^  (?:-\w, )?--([a-z-]+)", body, re.MULTILINE)
        for title, body in re.findall(r"^(\w[\w ,]*):\n((?:  .*\n)+)", text, re.MULTILINE)
        if title != "Example"
    }


def options_of(command):
    return [name for names in groups_of(command).values() for name in names]


def too_long(text, columns):
    """A command between backticks and a long name are never broken, so one may fill a line."""
    return [
        line
        for line in text.splitlines()
        if len(line) > columns and " " in re.sub("`[^`]*`", "", line).strip()
    ]


@pytest.mark.parametrize(
    ("command", "common"),
    [
        ("upgrade", {"to", "config", "quiet"}),
        ("format", {"cluster-id", "phase"}),
        ("ready", {"wait", "host"}),
        ("meta convert", {"to", "apply"}),
    ],
)
def test_the_common_options_come_first(command, common):
    title, names = next(iter(groups_of(command).items()))
    assert (title, common <= set(names), len(names) < 9) == ("Common options", True, True)


@pytest.mark.parametrize(
    ("command", "idle"),
    [
        ("stop", ["--deep"]),
        ("ready", ["--probe"]),
        ("retire", ["--new-cluster"]),
        ("start", ["--ignore-formatted"]),
    ],
)
def test_an_option_that_does_not_bear_on_a_gate_is_hidden_but_accepted(node, command, idle):
    assert idle[0][2:] in options_of("format")
    assert idle[0][2:] not in options_of(command)
    assert run(command, *about(node), *idle).returncode == run(command, *about(node)).returncode


def test_an_option_is_told_as_its_command_takes_it():
    def mention(word):
        return {each for each in COMMANDS if word in run(*each.split(), "--help").stdout}

    assert mention("patch") == {"restart", "migrate", "rollback", "finalize", "upgrade", "retire"}
    assert mention("0 or 1") == {"meta convert"}
    assert not mention("junit") & {"inspect", "meta init", "meta convert", "diagnose", "explain"}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_the_same_groups_with_each_option_once(command):
    page = (REPOSITORY / f"man/kafka-preflight-{command.replace(' ', '-')}.1").read_text()
    parts = page.replace("\\-", "-").split("\n.SS ")[1:]
    assert list(groups_of(command).items()) == [
        (part.split("\n")[0], re.findall(r"^\\fB(?:-\w, )?--([a-z-]+)", part, re.MULTILINE))
        for part in parts
    ]
    options = options_of(command)
    assert len(options) == len(set(options)) > 0


@pytest.mark.parametrize("columns", [50, 80, 100])
@pytest.mark.parametrize("words", ["--help", "restart --help", "cluster --help", "explain"])
def test_help_and_the_list_of_rules_fill_the_terminal(words, columns):
    text = on_terminal(*words.split(), env=PLAIN, columns=columns).split("\nExample:\n")[0]
    assert too_long(text, columns) == []
    assert max(map(len, text.splitlines())) > columns - 15


def test_a_rules_page_fits_the_terminal():
    for rule in ask("explain").report[::10]:
        text = on_terminal("explain", rule["id"], env=PLAIN)
        assert too_long(text, 80) == []
        for part in ("summary", "why", "example", "remedy", "source"):
            assert " ".join(rule[part].split()) in " ".join(text.split())
        assert all(command in text for command in re.findall("`[^`]*`", rule["remedy"]))


def test_in_a_pipe_each_rule_has_one_line():
    lines = [line for line in run("explain").stdout.splitlines() if line]
    assert [line.split()[0] for line in lines] == [rule["id"] for rule in ask("explain").report]
