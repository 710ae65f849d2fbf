"""Changes to a staged node. Each returns a function of the node."""

import os
import shutil
import subprocess
import sys

from .nodes import CLUSTER_ID, METADATA

HOLD_LOCK = """
import fcntl, sys
file = open(sys.argv[1], "w")
fcntl.lockf(file, fcntl.LOCK_EX)
print(flush=True)
sys.stdin.read()
"""


def locate(node, name):
    """A path under the node's first directory, or under whichever holds that partition."""
    if node.release.line < (3, 0):
        name = name.replace(METADATA, "@metadata-0")
    first = name.partition("/")[0]
    if not hasattr(node, "dirs"):
        return node.home / name
    return next((each for each in node.dirs if (each / first).exists()), node.dirs[0]) / name


def read_meta(path):
    lines = path.read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))


def write_meta(path, values):
    path.write_text("".join(f"{k}={v}\n" for k, v in values.items() if v is not None))


def metas(node, index):
    return [node.meta(n) for n in (range(len(node.dirs)) if index is None else [index])]


def edit_meta(index=None, **values):
    """Sets keys (node_id is node.id; None removes) in one directory's file, or in all."""

    def change(node):
        for path in metas(node, index):
            write_meta(path, read_meta(path) | {k.replace("_", "."): v for k, v in values.items()})

    return change


def meta_version(version, index=None):
    def change(node):
        ids = {"broker_id": None, "node_id": None, ("node_id" if version else "broker_id"): node.id}
        edit_meta(index, version=version, **ids)(node)

    return change


def other_node_id(index=None):
    def change(node):
        key = "node_id" if read_meta(node.meta(index or 0))["version"] == "1" else "broker_id"
        edit_meta(index, **{key: 7})(node)

    return change


def meta_text(text, index=0):
    def change(node):
        filled = text.replace("{id}", str(node.id)).replace("{cluster}", CLUSTER_ID)
        directory = read_meta(node.meta(index)).get("directory.id")
        line = f"directory.id={directory}" if directory else ""
        node.meta(index).write_bytes(filled.replace("{directory}", line).encode())

    return change


def remove_meta(index=None):
    def change(node):
        for path in metas(node, index):
            path.unlink()

    return change


def meta_is_directory(index):
    def change(node):
        node.meta(index).unlink()
        node.meta(index).mkdir()

    return change


def blank(node):
    """A replacement machine: nothing is left, so nothing is expected back."""
    node.world.wipe(node)
    if node in node.world.brokers:
        node.world.records = 0


def new_cluster(node):
    for each in node.world.nodes:
        blank(each)


def add_dir(name="added", create=True):
    def change(node):
        if create:
            (node.home / name).mkdir()
        node.use_dirs(*node.dirs, node.home / name)

    return change


def setting(values):
    """Sets config keys; {home} and {dirs} stand for the node's folder and its log.dirs."""

    def change(node):
        dirs = ",".join(map(str, getattr(node, "dirs", [])))
        for key, value in values.items():
            if isinstance(value, str):
                value = value.replace("{home}", str(node.home)).replace("{dirs}", dirs)
            node.set({key: value})

    return change


def config_text(edit):
    def change(node):
        node.edit_text = edit

    return change


def write(name, content=b""):
    def change(node):
        path = locate(node, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    return change


def mkdir(name):
    return lambda node: locate(node, name).mkdir(parents=True)


def remove(*names):
    def change(node):
        for path in (locate(node, name) for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    return change


def rename(old, new):
    return lambda node: locate(node, old).rename(locate(node, old).with_name(new))


def copy_to_other_dir(name, suffix=""):
    def change(node):
        source = locate(node, name)
        other = next(each for each in node.dirs if each != source.parent)
        shutil.copytree(source, other / (name + suffix))

    return change


def replace_with(make, name):
    """Calls make(path) in place of a file."""

    def change(node):
        path = locate(node, name)
        path.unlink(missing_ok=True)
        make(path)

    return change


def link_loop(path):
    path.symlink_to(path.name)


def run_on(release):
    def change(node):
        node.release = release

    return change


def moved_aside(node):
    """The log dir's name follows a host name that has changed."""
    node.use_dirs(node.home / "data-of-the-new-container")


def link_dir(node):
    os.symlink(node.dirs[0], node.home / "link")


def hold_lock(node):
    command = [sys.executable, "-c", HOLD_LOCK, node.dirs[0] / ".lock"]
    holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    holder.stdout.readline()
    node.lock_holder = holder
    node.world.callback(holder.wait)
    node.world.callback(holder.kill)
