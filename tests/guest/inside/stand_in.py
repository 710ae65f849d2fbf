"""Stands in for a broker: makes its log dirs, locks them, writes there, and tells systemd."""

import fcntl
import os
import signal
import socket
import sys

with open(sys.argv[sys.argv.index("kafka.Kafka") + 1]) as config:
    settings = dict(line.strip().split("=", 1) for line in config if "=" in line)
for folder in settings["log.dirs"].split(","):
    os.makedirs(folder, exist_ok=True)
    lock = os.open(f"{folder}/.lock", os.O_RDWR | os.O_CREAT, 0o666)
    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.fsync(lock)
with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
    manager.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
signal.pause()
