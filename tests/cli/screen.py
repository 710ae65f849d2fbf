"""Runs the program on a terminal."""

import contextlib
import os
import pty
import subprocess
import termios

from kafkalab.gate import PROGRAM


def on_terminal(*arguments, env=None, columns=80):
    """All that it printed there, on stdout and stderr."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    command = [PROGRAM, *map(str, arguments)]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env or {}):
        os.close(theirs)
        # Linux ends a terminal's output with EIO.
        with os.fdopen(ours, "rb", buffering=0) as screen, contextlib.suppress(OSError):
            while part := screen.read(65536):
                shown += part
    return shown.decode().replace("\r\n", "\n")
