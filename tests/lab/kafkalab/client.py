"""Python's end of LabClient.java."""

import functools
import subprocess
import time
from pathlib import Path

from .releases import K39

LAB_CLIENT = Path(__file__).with_name("LabClient.java")


class ClientError(Exception):
    pass


def start_client(source=LAB_CLIENT, release=K39):
    flags = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx256m"]
    command = ["java", *flags, "-cp", f"{release.home}/libs/*", source]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)


shared_client = functools.cache(start_client)


def ask(*words, client=None):
    client = client or shared_client()
    client.stdin.write("\t".join(map(str, words)) + "\n")
    client.stdin.flush()
    status, _, answer = client.stdout.readline().rstrip("\n").partition(" ")
    if status != "ok":
        raise ClientError(f"{words}: {answer}")
    return answer


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except ClientError:
            pass
        time.sleep(0.05)
    raise TimeoutError(f"gave up waiting for {what}")
