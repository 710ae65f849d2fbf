"""Takes the steps that a report prints for one node, or does without them."""

import re
from dataclasses import dataclass

from ...retirement.printed import apply_edits
from .. import disks
from ..remedies import Unfollowable
from .stage import topics_in

NAMING_KEYS = ("cordoned.log.dirs", "metadata.log.dir")
DONE_ANYWAY = (
    "Run kafka-preflight ",
    "Check that the cluster can work without",
    "If this controller replaces another one",
    "Wait until ",
    "Keep this controller's config",
    "Remove this node from your list of hosts",
)


def steps_of(report):
    procedures = (each.get("procedure") for each in (*report["nodes"], report))
    return next((each["ahead"] for each in procedures if each), [])


@dataclass
class Errand:
    play: object
    node: object
    directory: object = None
    swaps: bool = False  # a blank disk takes the place of the old one
    audit: object = None

    @property
    def stage(self):
        return self.play.stage

    def run(self, command):
        with self.play.watched(f"the command for {self.node.id}", blamed=self.node):
            self.stage.run_printed(command, on=self.node)

    def take_all(self, steps):
        """False if one of them is to ask `retire` again."""
        for step in steps:
            if step["action"].startswith("Run kafka-preflight retire again"):
                return False
            self.take(step)
        return True

    def take(self, step):
        play, node, action = self.play, self.node, step["action"]
        # The operator's own stop and start ask their gates, and wait until the node is back.
        commands = [each for each in step["commands"] if "kafka-preflight " not in each]
        if action.startswith("Stop this node"):
            play.stop_with_leave(node)
        elif action.startswith("Start this node"):
            play.start(node)
        elif action.startswith(("Choose one of two cases", "Mount the new disk")):
            self.take_the_disk_out()
            if not self.swaps:
                apply_edits(node, step)
        elif words := re.match(r"(Add|Remove) this controller's address (?:to|from) (\S+)", action):
            self.list_its_address(words[2], is_listed=words[1] == "Add")
        elif not commands and not action.startswith(DONE_ANYWAY):
            raise Unfollowable(action)
        for command in commands:
            self.run(command)

    def list_its_address(self, key, is_listed):
        address = self.node.quorum_address
        for each in (each for each in self.stage.nodes if key in each.settings):
            others = [other for other in each.settings[key].split(",") if other != address]
            each.set({key: ",".join(others + [address] * is_listed)})

    def take_the_disk_out(self):
        self.audit.note_the_refill(topics_in(self.directory))
        self.stage.mount(self.node, self.directory)
        disks.empty(self.directory)

    def finish(self):
        if self.node.id in self.stage.up and not self.directory:
            raise Unfollowable(f"no step stops {self.node.name}")
        if not self.directory:
            self.stage.scrap(self.node)

    def force(self):
        stage, node = self.stage, self.node
        is_broker = node in stage.brokers
        if not is_broker:
            stage.unseat(node)
            stage.await_quorum()
        stage.shut_down(*stage.live([node]))
        stage.settle()
        if not self.directory:
            stage.scrap(node)
            return is_broker and stage.unregister(node)
        self.play.witness.write()
        self.take_the_disk_out()
        if not self.swaps:
            node.use_dirs(*(each for each in node.dirs if each != self.directory))
            node.set({k: None for k in NAMING_KEYS if node.settings.get(k) == self.directory})
        elif node.roles:
            stage.run_storage_tool(node, "-g")
        return stage.bring_up(node)
