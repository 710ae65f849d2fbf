"""One run of a history with a change: an operator who asks `retire`, and takes the printed steps."""

import time

from ...gate import ask_node
from ...world import Broken
from .. import disks
from ..plan import Topic
from ..play import MOST_REMEDIES, Over, Play, described
from ..remedies import Unfollowable
from ..verdicts import blocking
from .audit import Audit
from .remedies import Settled, follow
from .stage import topics_in
from .steps import Errand, steps_of


class ChangingPlay(Play):
    """A refused `retire` counts among the refusals that a run can defy."""

    def perform(self, event):
        stage = self.stage
        if event.what == "add_controller":
            return self.seat(stage.add_a_controller(*event.nodes))
        if event.what in ("start", "stop", "boot", "kill", "damage", "cut", "blank"):
            return super().perform(event)
        node = stage.node(event.nodes[0])
        if event.what == "move":
            return self.move(node, stage.node(event.nodes[1]))
        if event.what in ("seat", "lose", "decommission"):
            return getattr(self, event.what)(node)
        if event.what == "add_disk":
            return self.add_disk(node, place=event.dice)
        return getattr(self, event.what)(node, node.home / f"data{event.dice}")

    def follow(self, node, report):
        follow(Errand(self, node), blocking(report))

    def peer_options(self):
        return ["--peer", self.gather_facts()[0], *self.stage.absentees()]

    def stop_with_leave(self, node):
        self.minds_stops = True
        self.stop(node)
        self.minds_stops = False

    def remember_its_records(self, node):
        self.mishaps[node] = self.mishaps.get(node, set()) | self.witness.existing([node])

    def lose(self, node):
        stage = self.stage
        self.remember_its_records(node)
        with self.watched(f"lose {node.id}", by_fate=True):
            stage.crash(*stage.live([node]))
            disks.empty(*node.dirs)
            stage.absent.add(node.id)

    def fail(self, node, directory):
        self.remember_its_records(node)
        with self.watched(f"fail {node.id}", by_fate=True):
            self.stage.fail(node, directory)

    def cordon(self, node, directory):
        self.stage.admin("set-for-broker", node.id, "cordoned.log.dirs", directory)

    def cordon_in_file(self, node, directory):
        self.stop_with_leave(node)
        node.set({"cordoned.log.dirs": directory})
        self.start(node)

    def drain(self, node, directory):
        stage = self.stage
        if node.id in stage.up:
            target = next(each for each in node.dirs if each != directory)
            with self.watched(f"drain {node.id}"):
                for name in topics_in(directory):
                    stage.admin("move-to-disk", name, node.id, target)

    def drain_slowly(self, node, directory):
        if node.id in self.stage.up:
            self.stage.throttle(node)
            self.drain(node, directory)

    def move(self, source, target):
        """It stays in flight while the target is down, or the partition has no leader."""
        stage = self.stage
        for name, topic in stage.topics.items():
            if source.id in topic.replicas and target.id not in topic.replicas:
                replicas = [target.id if each == source.id else each for each in topic.replicas]
                with self.watched(f"move {source.id},{target.id}", by_fate=True):
                    stage.admin("move", name, ",".join(map(str, replicas)))
                return

    def add_disk(self, node, place):
        stage, directory = self.stage, node.home / "added"
        self.stop_with_leave(node)
        stage.mount(node, directory).use_dirs(*node.dirs[:place], directory, *node.dirs[place:])
        self.start(node)
        with self.watched("the new topic"):
            stage.create(Topic("late", (node.id,), 1))

    def seat(self, node):
        """A blank controller is to vote, and its `ready` gate says how."""
        stage, errand = self.stage, Errand(self, node)
        self.start(node)
        self.observers.pop(node, None)
        deadline = time.monotonic() + 30
        while stage.is_dynamic and not stage.has_a_seat(node):
            if time.monotonic() > deadline:
                raise Unfollowable(f"{node.name} gets no seat")
            steps = steps_of(ask_node(node, "ready", *self.peer_options()).report)
            errand.take_all(steps)
            stage.settle()

    def remove_disk(self, node, directory):
        self.retire(Errand(self, node, directory))

    def replace_disk(self, node, directory):
        self.retire(Errand(self, node, directory, swaps=True))

    def decommission(self, node):
        self.retire(Errand(self, node))

    def ask_to_retire(self, errand):
        options = ("--log-dir", errand.directory) if errand.directory else ()
        step, report = self.ask(errand.node, "retire", *options, waits=not self.stage.throttled)
        if errand.directory:
            step["log_dir"] = str(errand.directory)
        return step, report

    def retire(self, errand):
        node, audit = errand.node, None
        for _ in range(MOST_REMEDIES):
            step, report = self.ask_to_retire(errand)
            # A stop on the way is part of the change.
            if not (audit and audit.ran and node.id not in self.stage.up):
                audit = Audit(self.witness, node, self.mishaps.get(node, set()))
            errand.audit = audit
            audit.begin()
            if blocking(report):
                self.refusals += 1
                if self.refusals == self.defies:
                    self.force(errand, step)
                try:
                    follow(errand, blocking(report))
                except Settled:
                    return None
                continue
            step |= {"harm": [], "accepted": []}
            if errand.take_all(steps_of(report)):
                errand.finish()
                self.note(step, audit)
                return self.forget_its_mishap(node)
        raise Unfollowable(f"{node.name} may still not retire")

    def note(self, step, audit):
        self.stage.settle()
        self.witness.write()
        step["harm"], step["accepted"] = map(described, audit.result())

    def force(self, errand, step):
        """Makes the change as if there were no gate, and starts the others until harm shows."""
        stage, node = self.stage, errand.node
        step["defied"] = True
        try:
            errand.force()
            self.note(step, errand.audit)
            for other in (*stage.controllers, *stage.brokers):
                if step["harm"] or step["accepted"]:
                    break
                if other is not node and other.id not in stage.up | stage.absent:
                    step["with_other_mishaps"] = other in self.mishaps
                    stage.bring_up(other)
                    self.note(step, errand.audit)
        except Broken as failure:
            step |= {"harm": [str(failure)], "accepted": []}
        raise Over
