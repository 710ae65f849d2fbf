"""A host for --sysroot, as plain files: made up line by line, or as captured in the guest."""

import collections
import os
import re

from kafkalab.images import FIXTURES

MOUNT_TABLE = "proc/self/mountinfo"


class Host:
    def __init__(self, root):
        self.root = root
        self.mounts = 0
        self.mount("/", "8:200")

    @property
    def option(self):
        return ("--sysroot", self.root)

    def write(self, path, text, mode="w"):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open(mode) as out:
            out.write(text)
        return file

    def link(self, path, target):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(target)

    def mount(self, point, device, kind="ext4", options="rw,relatime", source="/dev/x", root="/"):
        self.mounts += 1
        line = f"{900000 + self.mounts} 1 {device} {root} {point} {options} shared:1 - {kind} {source} rw\n"
        self.write(MOUNT_TABLE, line, "a")

    def replay(self, name, moved=None):
        """Lays out fixtures/NAME.tree from the guest. `moved` maps its paths to those here."""
        text = (FIXTURES / f"{name}.tree").read_text()
        if moved:
            paths = "|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
            text = re.sub(rf"(?<![\w/.])({paths})(?![\w.-])", lambda m: str(moved[m[1]]), text)
        files = collections.defaultdict(str)
        for line in text.splitlines():
            if line.startswith("#"):
                continue
            path, _, rest = line.partition(" ")
            how, _, value = rest.partition(" ")
            if how == "=":
                # A mount's id must not be that of a real one here.
                files[path] += f"{'8000' if path == MOUNT_TABLE else ''}{value}\n"
            elif how == "->":
                is_inside = value.startswith("/") and value != "/dev/null"
                self.link(path, f"{self.root}{value}" if is_inside else value)
            else:
                (self.root / path).mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            self.write(path, content)

    def process(self, pid, *arguments, open_files=200000, cwd="/"):
        uid, gid, groups = os.getuid(), os.getgid(), " ".join(map(str, os.getgroups()))
        self.write(f"proc/{pid}/comm", "java\n")
        self.write(f"proc/{pid}/cmdline", "".join(f"{word}\0" for word in ("java", *arguments)))
        self.write(
            f"proc/{pid}/status", f"Uid:\t{uid}\t{uid}\nGid:\t{gid}\t{gid}\nGroups:\t{groups}\n"
        )
        self.write(f"proc/{pid}/limits", f"Max open files   1024   {open_files}   files\n")
        self.link(f"proc/{pid}/cwd", cwd)

    def unit(self, name, *lines, folder="/etc/systemd/system"):
        service = ["[Service]", f"User={os.getuid()}", f"Group={os.getgid()}", *lines]
        self.write(f"{folder}/{name}", "\n".join(service) + "\n")
