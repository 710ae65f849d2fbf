"""One run of a history: an operator who asks the gate before each stop, start and format."""

import contextlib
import json
import shutil
import time

from ..gate import ask, ask_node
from ..nodes import CLUSTER_ID
from ..world import Broken
from . import disks
from .plan import Topic
from .remedies import Unfollowable, follow
from .verdicts import blocking, summary_of
from .witness import Witness

MOST_REMEDIES = 12


class Over(Exception):
    """The run has shown what it was for, or cannot go on."""


def described(harms):
    return sorted({f"{harm.where}: {harm.what}" for harm in harms})


class Play:
    """`defies` is the number of the refused start or format at which it goes ahead anyway.

    A refused stop destroys nothing, so it goes ahead and the run goes on, unless `minds_stops`.
    """

    def __init__(self, stage, defies=None, minds_stops=False):
        self.stage, self.witness = stage, Witness(stage)
        self.defies, self.minds_stops = defies, minds_stops
        self.refusals = 0
        self.steps = []
        self.waivers, self.baselines, self.old_disks = {}, {}, {}
        self.mishaps = {}  # the records that each node had before
        self.observers, self.restarts = {}, set()
        self.starting = []

    def run(self, events):
        self.stage.found()
        for _ in range(3):
            self.witness.write()
        self.witness.await_checkpoints()
        try:
            for event in events:
                self.perform(event)
            self.steps.append(
                {"did": "the reading back", "harm": described(self.witness.unreadable())}
            )
        except Over:
            pass
        except Unfollowable as problem:
            self.steps.append({"did": "the remedy", "harm": [f"it cannot be followed: {problem}"]})
        return self.steps

    def perform(self, event):
        stage = self.stage
        nodes = [stage.node(number) for number in event.nodes]
        if event.what == "snapshot":
            self.take_a_snapshot(nodes[0])
        elif event.what == "start":
            self.start(nodes[0])
        elif event.what == "stop":
            self.stop(nodes[0])
        elif event.what == "boot":
            self.start_unasked(nodes[0])
        elif event.what == "kill":
            with self.watched(repr(event), by_fate=True):
                stage.crash(*stage.live(nodes))
        elif nodes[0].id not in stage.up:
            self.befall(nodes[0], event)

    def take_a_snapshot(self, node):
        stage = self.stage
        stage.keep([node], "snapshot")
        node.snapshot_dirs = node.dirs
        live = tuple(broker.id for broker in stage.live(stage.brokers))
        if live and stage.leader and node in stage.controllers:
            stage.create(Topic(f"late{len(stage.topics)}", live, 1))
        self.witness.write()
        self.witness.await_checkpoints()

    def befall(self, node, event):
        stage = self.stage
        stage.keep([node], "old")
        self.mishaps[node] = self.mishaps.get(node, set()) | self.witness.existing([node])
        if event.dice % 4 == 0:
            self.old_disks[node] = node.dirs
        if event.what == "restore":
            self.baselines[node] = stage.facts_of(node)
            stage.put_back(node, "snapshot")
            node.use_dirs(*node.snapshot_dirs)
        else:
            disks.MISHAPS[event.what](node, event.dice // 4)
        self.steps.append({"did": repr(event), "harm": []})

    def bring_back_the_old_disks(self, node):
        if node in self.old_disks:
            self.stage.put_back(node, "old")
            node.use_dirs(*self.old_disks.pop(node))
            return True
        return False

    def forget_the_baseline(self, node):
        del self.baselines[node]

    def accept(self, node, finding):
        self.waivers.setdefault(node, []).append(finding["rule"])
        self.witness.give_up_what_no_copy_has_whole()
        if finding["rule"] == "replica.copy-truncated":
            self.witness.give_up_what_no_leader_has()
        if finding["rule"] == "log.corrupt-batch":
            self.witness.keeps_damage.add(node.id)
        if "restart the broker once more" in finding["remedy"]:
            self.restarts.add(node)

    @contextlib.contextmanager
    def watched(self, what, step=None, settle=True, by_fate=False, blamed=None):
        """Notes in `step` the harm that comes of what is done inside."""
        witness = self.witness
        if step is None:
            self.steps.append(step := {"did": what})
        existed = witness.existing()
        try:
            yield
            if settle:
                self.stage.settle()
        except Broken as failure:
            step["harm"] = step.get("harm", []) + [str(failure)] * (not by_fate)
            raise Over from None
        found = set() if by_fate else witness.new_harm(existed)
        accepted = {harm for harm in found if (harm.where, harm.record) in witness.given_up}
        # Records that were on no disk any more are on the account of the node that lost them.
        at_stake = existed | self.mishaps.get(blamed, set())
        accepted |= {
            h for h in found if h.record is not None and (h.where, h.record) not in at_stake
        }
        if blamed in self.restarts:
            foretold = {harm for harm in found if harm.what == "no leader"}
            witness.seen -= foretold
            accepted |= foretold
        step["harm"] = step.get("harm", []) + described(found - accepted)
        step["accepted"] = step.get("accepted", []) + described(accepted)
        if by_fate:
            witness.new_harm(existed)
        if settle and not (step.get("defied") and found):
            witness.write()
            witness.await_checkpoints()

    def gather_facts(self):
        stage, folder = self.stage, self.stage.root / "facts"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        present = (
            each for each in stage.nodes if each is stage.zookeeper or each.id not in stage.absent
        )
        facts = {each.name: stage.facts_of(each) for each in present}
        for name, content in facts.items():
            (folder / f"{name}.json").write_text(json.dumps(content))
        return folder, facts

    def ask_once(self, node, gate, options):
        stage = self.stage
        folder, facts = self.gather_facts()
        absent = stage.absentees()
        known = ["--peer", folder, *absent]
        if node in self.baselines:
            (stage.root / "baseline.json").write_text(json.dumps(self.baselines[node]))
            known += ["--baseline", stage.root / "baseline.json"]
        waivers = self.waivers.get(node, [])
        options = [*options, *(word for rule in waivers for word in ("--waive", rule))]
        if node.id in stage.absent:
            reports = {
                "peers": ask("cluster", gate, "--nodes", node.id, folder, *absent, *options).report
            }
        else:
            reports = {"alone": ask_node(node, gate, *options).report}
            if gate == "start":
                reports["boot"] = ask_node(node, gate, *options, "--boot").report
            reports["peers"] = ask_node(node, gate, *options, *known).report
        step = {
            "did": f"{gate} {node.id}",
            "gate": gate,
            "node": node.name,
            "waivers": list(waivers),
            "answers": {way: summary_of(report) for way, report in reports.items()},
            "at_ms": reports["peers"]["judged_at_ms"],
            "facts": facts,
            "baseline": self.baselines.get(node),
        }
        if stage.absent:
            step["absent"] = sorted(stage.absent)
        return step, reports["peers"]

    def ask(self, node, gate, *options, waits=True):
        """Waits out what is said to pass by waiting."""
        options += {"start": ("-t", CLUSTER_ID), "format": ("-t", CLUSTER_ID, "-g")}.get(gate, ())
        options += ("--deep",) * (node.id not in self.stage.absent)
        deadline = time.monotonic() + 15
        while True:
            step, report = self.ask_once(node, gate, options)
            findings = blocking(report)
            if not (waits and findings and all(finding["retryable"] for finding in findings)):
                break
            if time.monotonic() > deadline:
                step["waited_in_vain"] = True
                break
            time.sleep(0.3)
        step["said"] = [
            f"{each['rule']}: {each['message']} => {each['remedy']}" for each in findings
        ]
        self.steps.append(step)
        return step, report

    def follow(self, node, report):
        follow(self, node, blocking(report)[0])

    def stop(self, node):
        stage = self.stage
        if node.id not in stage.up:
            return
        step, report = self.ask(node, "stop")
        if self.minds_stops and blocking(report):
            self.minds_stops = False
            for _ in range(3):
                self.follow(node, report)
                step, report = self.ask(node, "stop")
                if not blocking(report):
                    break
            else:
                raise Unfollowable("the stop is still refused")
        before = self.witness.service()
        with self.watched("", step):
            stage.shut_down(node)
        step["harm"] += described(before - self.witness.service())

    def gate_for(self, node):
        unformatted = any(not (each / "meta.properties").exists() for each in node.dirs)
        return "format" if node.roles and unformatted else "start"

    def await_a_quorum(self, node):
        """A broker exits if it finds none, so an operator starts the controllers first."""
        stage = self.stage
        for controller in stage.controllers if node in stage.brokers else ():
            if not stage.leader:
                self.start(controller)
        if node in stage.brokers and stage.controllers and not stage.leader:
            raise Over

    def start(self, node):
        if node in self.starting:
            raise Unfollowable(
                f"{' and '.join(each.name for each in self.starting)} wait for each other"
            )
        self.await_a_quorum(node)
        self.starting.append(node)
        for _ in range(MOST_REMEDIES):
            if node.id in self.stage.up:
                break
            step, report = self.ask(node, self.gate_for(node))
            if not blocking(report):
                self.go_ahead(node, step)
                self.note_an_observer(node, report)
                continue
            self.refusals += 1
            if self.refusals == self.defies:
                self.defy(node, step)
            self.follow(node, report)
        else:
            raise Unfollowable(f"{node.name} is still refused")
        self.starting.pop()
        if node in self.restarts:
            self.restarts.remove(node)
            if any(
                each.leader < 0 and node.id in each.isr for each in self.stage.partitions.values()
            ):
                self.stop(node)
                self.start(node)
        self.forget_its_mishap(node)

    def forget_its_mishap(self, node):
        for memory in (self.waivers, self.baselines, self.old_disks, self.mishaps):
            memory.pop(node, None)

    def start_unasked(self, node):
        """As a machine with no gate does. What that leaves is for the next gates to judge."""
        self.await_a_quorum(node)
        if any(step["did"] in (f"damage {node.id}", f"cut {node.id}") for step in self.steps):
            self.witness.keeps_damage.add(node.id)
        while node.id not in self.stage.up:
            self.go_ahead(node, by_fate=True)
        if node in self.stage.controllers:
            with self.watched(f"the brokers' return to {node.id}", by_fate=True):
                self.stage.await_followers()
        self.forget_its_mishap(node)

    def go_ahead(self, node, step=None, by_fate=False):
        stage, formats = self.stage, self.gate_for(node) == "format"
        with self.watched(f"boot {node.id}", step, not formats, by_fate, blamed=node):
            if formats:
                joins = stage.is_dynamic and node in stage.controllers
                stage.run_storage_tool(node, "-g", *["--no-initial-controllers"] * joins)
            else:
                stage.bring_up(node)

    def defy(self, node, step):
        """Starts the node, and then the others, until harm shows."""
        stage = self.stage
        step["defied"] = True
        sound_first = sorted(stage.brokers, key=lambda broker: broker in self.mishaps)
        oldest_first = sorted(stage.controllers, key=disks.sound_metadata_batches)
        for each in (node, *oldest_first, *sound_first):
            while each.id not in stage.up and not step.get("harm") and not step.get("accepted"):
                step["with_other_mishaps"] = each is not node and each in self.mishaps
                self.go_ahead(each, step)
        raise Over

    def note_an_observer(self, node, report):
        for finding in report["findings"]:
            if "add-controller" in finding["command"]:
                self.observers[node] = finding["command"]

    def reseat_observers(self):
        stage, any_found = self.stage, bool(self.observers)
        while self.observers:
            node, command = self.observers.popitem()
            other = next(each for each in stage.live(stage.controllers) if each is not node)
            with self.watched(f"the new seat of {node.id}"):
                stage.run_printed(command, CONTROLLER=other.quorum_address)
        return any_found
