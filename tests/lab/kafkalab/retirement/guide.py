"""An operator who does what the gates print, and nothing else."""

import json
import time

from ..cluster import take_facts
from ..gate import Answer
from .printed import apply_edits, steps_ahead

PATIENCE = 180  # seconds
MEND = "Do what the findings say"


def obstacles(answer):
    return [*answer.findings("refuse"), *answer.findings("unknown")]


class Guide:
    """`swap` puts in a blank disk, where the steps leave the choice between that and a removal."""

    def __init__(self, yard, node, swap=None, drains=False):
        self.yard, self.node, self.swap, self.drains = yard, node, swap, drains
        self.refusals = set()

    def follow(self, question):
        """Asks until steps can be taken, and takes them. Gives the refusals that needed an act."""
        deadline = time.monotonic() + PATIENCE
        while not self.advance(question, answer := question()):
            assert time.monotonic() < deadline, f"no progress: {answer}"
            time.sleep(2)
        return self.refusals

    def advance(self, question, answer):
        """False if the gate must be asked again."""
        blocking = obstacles(answer)
        self.refusals |= {f["rule"] for f in blocking if not f["retryable"]}
        print(f"{self.node.name}: exit {answer.status}", *(f["rule"] for f in blocking))
        wanted = [f for f in answer.findings("warn") if f["rule"] == "retire.must-refill"]
        commands = [f["command"] for f in blocking + wanted * self.drains if f["command"]]
        steps = steps_ahead(answer)
        if commands:
            # Another gate that it sends to prints its own steps, up to the start.
            return self.run(commands[0]) and self.node.name in self.yard.running
        if blocking and (not steps or steps[0]["action"].startswith(MEND)):
            assert any(f["retryable"] for f in blocking), f"it does not say what to do: {answer}"
            return False
        # Only a warning where the replica can be refilled, but a drain is to keep every copy.
        if self.drains and "retire.move-in-flight" in answer.rules("warn"):
            return False
        for step in steps:
            print(f"{self.node.name}: {step['action']}")
            if step["action"].startswith("Run kafka-preflight retire again"):
                self.follow(question)
                break
            assert not blocking or not step["needs_go"], f"{step} must wait: {answer}"
            self.take(step)
        return True

    def run(self, command):
        """True if it was a question to a gate."""
        print(f"{self.node.name}$ {command}")
        if not command.startswith("kafka-preflight "):
            self.yard.sh(command, self.node)
            return False

        def question():
            take_facts(self.yard)
            result = self.yard.try_sh(f"{command} -o json", self.node)
            assert result.stdout.startswith("{"), f"{command}: {result.stdout}"
            return Answer(result.returncode, json.loads(result.stdout))

        self.follow(question)
        return True

    def take(self, step):
        action = step["action"]
        if self.swap and "Mount the new disk" in action:
            self.swap()
        elif step["edits"]:
            apply_edits(self.node, step)
        elif step["commands"]:
            for command in step["commands"]:
                self.run(command)
        elif action.startswith("Stop "):
            self.yard.stop(self.node)
        elif action.startswith("Run kafka-preflight start"):
            self.ask("start")
        elif action.startswith("Start "):
            self.start()
        elif action.startswith("Wait until this node is in service"):
            self.ask("ready")
        elif action.startswith("Remove this node from your list of hosts"):
            assert self.node.name not in self.yard.running
            if self.node in self.yard.brokers:
                self.yard.lose(self.node)
        else:
            raise AssertionError(f"this step cannot be followed: {step}")

    def ask(self, gate, *options):
        return self.follow(lambda: self.yard.gate(self.node, gate, *options))

    def start(self):
        if self.node.name not in self.yard.running:
            self.yard.go(self.node, "start")
            self.yard.start(self.node)

    def bring_into_service(self):
        self.ask("start")
        self.start()
        return self.ask("ready")
