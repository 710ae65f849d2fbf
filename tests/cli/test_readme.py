"""Runs the commands that the README shows, and holds their output against it."""

import os
import re
import subprocess

from kafkalab.gate import PROGRAM, REPOSITORY

README = (REPOSITORY / "README.md").read_text()


def shell(command):
    env = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    return subprocess.run(
        command, shell=True, cwd=REPOSITORY, env=env, capture_output=True, text=True, check=False
    )


def test_its_commands_do_what_it_shows():
    setup = re.findall(r"^\./dev \w+", README, re.MULTILINE)
    assert setup == ["./dev run", "./dev test"], "the second is what is running"
    assert re.findall(r"exit status (\d)", shell(setup[0]).stdout) == ["0", "1"]

    (session,) = re.findall(r"```console\n(.*?)```", README, re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.MULTILINE)
    assert steps
    for command, shown in steps:
        # An ellipsis stands for what differs between machines, or is left out.
        pattern = ".*".join(re.escape(part.strip("\n")) for part in shown.split("…"))
        printed = shell(command).stdout
        assert re.search(pattern, printed, re.DOTALL), printed

    assert (
        shell(re.search(r"^  run: +(.*)", shell(steps[0][0]).stdout, re.MULTILINE)[1]).returncode
        == 0
    )
    assert shell(steps[0][0]).returncode == 0


def test_its_links_lead_somewhere():
    for page in (REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")):
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), (page.name, target)
