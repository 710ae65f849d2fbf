"""What each move does to the cluster."""

import shutil

from ..client import ClientError
from ..nodes import CLUSTER_ID, OTHER_CLUSTER_ID
from ..world import Broken
from .configs import configure, mode_of
from .witness import Witness

# The modes that a move takes a broker from, and the one that it gives.
MODES = {
    "flag": (("plain",), "flagged"),
    "kraft": (("plain", "flagged"), "kraft"),
    "back": (("kraft",), "flagged"),
    "plain": (("flagged", "kraft"), "plain"),
}
REPLACED = {"new-broker": slice(None), "new-first-disk": slice(1), "new-last-disk": slice(-1, None)}


class Operator:
    """Before each format and start it calls `clear`, which returns when it may go on."""

    def __init__(self, stage, clear):
        self.stage, self.witness, self.clear = stage, Witness(stage), clear
        self.cluster_id = CLUSTER_ID  # as the operator takes it to be

    def is_due(self, move):
        stage = self.stage
        if move.what in MODES:
            return mode_of(stage.node(move.node)) in MODES[move.what][0]
        if move.what == "controllers":
            return not stage.live(stage.controllers)
        if move.what in ("drop", "finalize", "elect") or move.node in stage.layout.controller_ids:
            return bool(stage.live(stage.controllers))
        if move.what in ("change", "odd-grant") and not stage.takes_changes:
            return False
        return not stage.is_split

    def act(self, move):
        stage = self.stage
        node = stage.node(move.node) if move.node else None
        if move.what in MODES:
            self.change_mode(node, MODES[move.what][1], move.slip)
        elif move.what in REPLACED:
            self.restart(node, lambda: list(map(shutil.rmtree, node.dirs[REPLACED[move.what]])))
        elif move.what == "restart":
            self.restart(node, lambda: move.slip and configure(node, mode_of(node), move.slip))
        else:
            {
                "controllers": self.found_the_quorum,
                "finalize": self.finalize,
                "drop": self.drop_the_quorum,
                "elect": lambda _: self.elect(),
                "change": lambda _: self.witness.change(),
                "odd-grant": lambda _: self.witness.grant_a_name_with_a_slash(),
            }[move.what](move.slip)

    def rest(self):
        self.stage.settle()
        self.witness.write()

    def examine(self):
        self.witness.compare()
        if self.stage.takes_changes:
            self.witness.change()
            self.witness.compare()

    def change_mode(self, node, mode, slip):
        stage, was_copied = self.stage, self.stage.is_copied
        if mode != "plain" and not stage.controllers:
            stage.plan_controllers()
        self.restart(node, lambda: configure(node, mode, slip))
        is_milestone = stage.in_mode(mode) == stage.brokers and mode != "flagged"
        if is_milestone or stage.is_copied > was_copied:
            self.examine()

    def restart(self, node, edit):
        stage = self.stage
        if node.id in stage.up:
            stage.shut_down(node)
            if node in stage.brokers:
                self.rest()
        edit()
        self.start(node)
        self.rest()

    def gate_for(self, node):
        unformatted = any(not (each / "meta.properties").exists() for each in node.dirs)
        return "format" if node.roles and unformatted else "start"

    def format(self, node, *flags):
        try:
            self.stage.host("format", "format", "-c", node.write_config(), *flags)
        except ClientError as error:
            raise Broken(f"the format of {node.name} fails: {error}") from None

    def start(self, node):
        if self.gate_for(node) == "format":
            # A remedy can give the node its identity, and the question is then that of a start.
            self.clear(lambda: self.gate_for(node), node)
            if self.gate_for(node) == "format":
                self.format(node, f"-t={CLUSTER_ID}", "-g")
        self.clear("start", node)
        if node.id not in self.stage.up:
            self.stage.bring_up(node)

    def format_the_quorum(self, slip=""):
        stage = self.stage
        self.cluster_id = OTHER_CLUSTER_ID if slip == "cluster-id" else CLUSTER_ID
        for node in stage.controllers:
            if self.gate_for(node) == "format":
                self.clear("format", node, new_cluster=True)
            if self.gate_for(node) == "format":
                is_pinned = stage.protocol and slip != "release-version"
                level = ["--release-version", stage.protocol] if is_pinned else []
                self.format(node, f"-t={self.cluster_id}", *level)

    def found_the_quorum(self, slip=""):
        stage = self.stage
        stage.plan_controllers(slip)
        self.format_the_quorum(slip)
        for node in stage.controllers:
            self.clear("start", node)
        stage.bring_up(*(node for node in stage.controllers if node.id not in stage.up))
        self.rest()

    def finalize(self, slip):
        for node in self.stage.controllers:
            if mode_of(node) == "flagged":
                self.restart(node, lambda node=node: configure(node, "final", slip))

    def elect(self):
        """An election, and more of them until a controller without the flag has had its turn."""
        stage = self.stage
        for _ in range(6):
            self.restart(stage.leader, lambda: None)
            if stage.is_final or all(mode_of(node) == "flagged" for node in stage.controllers):
                return

    def drop_the_quorum(self, slip="", least_epoch=None):
        stage = self.stage
        stage.remove_controllers(keeps_disks="disks" in slip)
        if least_epoch:
            stage.put("/controller_epoch", least_epoch)
        for path in ("/controller", "/migration"):
            if path not in slip:
                stage.delete(path)
        self.rest()
