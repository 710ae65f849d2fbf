"""A host for --sysroot: mount table, sysfs, processes and units, all as plain files."""

import os

from kafkalab.images import FIXTURES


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
        self.write("proc/self/mountinfo", line, "a")

    def sysfs(self, name):
        sys = self.root / "sys"
        for line in (FIXTURES / "sysfs" / f"{name}.tree").read_text().splitlines():
            if line.startswith("#"):
                continue
            path, how, value = line.split(" ", 2)
            if how == "->":
                self.link(f"sys/{path}", sys / value)
                continue
            file = self.write(f"sys/{path}", value + "\n")
            if file.name == "dev":
                self.link(f"sys/dev/block/{value}", file.parent)
                self.link(f"sys/class/block/{file.parent.name}", file.parent)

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
