"""Runs in the guest, and prints files as a tree for fixtures/.

An argument is a glob pattern, or --under=POINT for the devices under that mount point.
"""

import glob
import os
import sys

# What a block device, or the hardware behind it, says of its place and its state.
OF_A_DEVICE = (
    "dev size ro partition dm/name dm/uuid dm/suspended md/level md/degraded md/array_state "
    "loop/backing_file"
)
OF_HARDWARE = "state vendor model transport"

lines = {}


def add(path):
    name = path.lstrip("/")
    if os.path.islink(path):
        lines[name] = [f"{name} -> {os.readlink(path)}"]
    elif os.path.isdir(path):
        lines[name] = [] if os.listdir(path) else [f"{name}/"]
        for entry in os.listdir(path):
            add(f"{path}/{entry}")
    elif os.path.isfile(path):
        with open(path) as file:
            lines[name] = [f"{name} = {line}".rstrip() for line in file.read().splitlines() or [""]]


def add_hardware(link):
    add(link)
    folder = os.path.realpath(link)
    for name in OF_HARDWARE.split():
        add(f"{folder}/{name}")
    for controller in filter(os.path.islink, glob.glob(f"{folder}/nvme*")):
        add_hardware(controller)


def add_device(link):
    add(link)
    folder = os.path.realpath(link)
    name = os.path.basename(folder)
    for part in OF_A_DEVICE.split():
        add(f"{folder}/{part}")
    with open(f"{folder}/dev") as number:
        add(f"/sys/dev/block/{number.read().strip()}")
    add(f"/sys/class/block/{name}")
    add(f"/sys/fs/ext4/{name}/errors_count")
    add_hardware(f"{folder}/device")
    if os.path.exists(f"{folder}/partition"):
        add_device(f"/sys/class/block/{os.path.basename(os.path.dirname(folder))}")
    for below in glob.glob(f"{folder}/slaves/*"):
        add_device(below)


for argument in sys.argv[1:]:
    if argument.startswith("--under="):
        device = os.stat(argument.removeprefix("--under=")).st_dev
        add_device(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}")
    else:
        for match in glob.glob(argument):
            add(match)
print("\n".join(line for name in sorted(lines) for line in lines[name]))
