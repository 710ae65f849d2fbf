"""Runs the real OpenTofu on one call of a module."""

import json
import os
import shutil
import subprocess

import pytest

from .gate import PROGRAM, REPOSITORY
from .releases import CACHE


def tofu(folder, module, action, **inputs):
    program = shutil.which("tofu", path=CACHE / "opentofu/bin")
    if not program:
        pytest.skip("OpenTofu and its provider come from conda-forge, and there is no micromamba")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(REPOSITORY / "integrations" / "terraform", folder / "modules")
    call = {"source": f"./modules/{module}", "program": str(PROGRAM), **inputs}
    (folder / "main.tf.json").write_text(json.dumps({"module": {"judged": call}}, default=str))
    env = {**os.environ, "TF_CLI_ARGS": "-no-color"}
    subprocess.run(
        [program, "init", f"-plugin-dir={CACHE}/opentofu/plugins"],
        cwd=folder,
        env=env,
        capture_output=True,
        check=True,
    )
    return subprocess.run(
        [program, *action.split()], cwd=folder, env=env, capture_output=True, text=True, check=False
    )
