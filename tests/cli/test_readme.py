"""Runs the commands that the README shows, and holds their output against it."""

import os
import re
import shutil
import subprocess

from kafkalab.gate import PROGRAM, REPOSITORY

README = (REPOSITORY / "README.md").read_text()
EXAMPLES = REPOSITORY / "build/examples"


def shell(command):
    env = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    return subprocess.run(
        command, shell=True, cwd=REPOSITORY, env=env, capture_output=True, text=True, check=False
    )


def test_its_commands_do_what_it_shows(tmp_path):
    setup = re.findall(r"^\./dev \w+", README, re.MULTILINE)
    assert setup == ["./dev run", "./dev test"], "the second is what is running"
    assert re.findall(r"exit status (\d)", shell(setup[0]).stdout) == ["0", "1"]

    (session,) = re.findall(r"```console\n(.*?)```", README, re.DOTALL)
    ((command, shown),) = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.MULTILINE)
    # An ellipsis stands for what differs between machines, or is left out.
    pattern = ".*".join(re.escape(part.strip("\n")) for part in shown.split("…"))
    printed = shell(command).stdout
    assert re.search(pattern, printed, re.DOTALL), printed

    # The remedy is tried on a copy, since the reader comes to the example after these tests.
    copy = shutil.copytree(EXAMPLES, tmp_path / "examples")
    for config in copy.glob("*/server.properties"):
        config.write_text(config.read_text().replace(str(EXAMPLES), str(copy)))
    on_the_copy = command.replace("build/examples", str(copy))
    remedy = re.search(r"^  run: +(.*)", shell(on_the_copy).stdout, re.MULTILINE)[1]
    assert shell(remedy).returncode == 0
    assert shell(on_the_copy).returncode == 0

    afterwards = shell(command)
    assert afterwards.returncode == 1
    assert re.search(pattern, afterwards.stdout, re.DOTALL), afterwards.stdout
