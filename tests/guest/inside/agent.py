"""Runs in the guest. For each line of JSON on the virtio port, it runs a script and answers with one."""

import base64
import json
import os
import subprocess
import time
from pathlib import Path

ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "LC_ALL": "C.UTF-8"}


def answer(request: dict[str, str]) -> dict[str, object]:
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", request["script"]],
        input=base64.b64decode(request["input"]),
        env=ENVIRONMENT,
        capture_output=True,
        check=False,
    )
    out, err = (text.decode(errors="replace") for text in (result.stdout, result.stderr))
    return {"status": result.returncode, "out": out, "err": err}


def serve(port: int) -> None:
    with open(port, "rb") as requests, open(os.dup(port), "w", buffering=1) as answers:
        print(json.dumps("up"), file=answers)
        while True:
            if line := requests.readline():
                print(json.dumps(answer(json.loads(line))), file=answers)
            else:
                time.sleep(0.2)  # The other end is not connected.


serve(os.open(next(Path("/dev").glob("vport*")), os.O_RDWR))
