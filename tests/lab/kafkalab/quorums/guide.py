"""An operator who changes a quorum by doing what the gates print, and nothing else."""

import json
import time

from ..cluster import take_facts
from ..gate import Answer
from ..retirement.printed import apply_edits, steps_ahead
from .site import shown

PATIENCE = 120  # seconds
BOOTSTRAP = "controller.quorum.bootstrap.servers"
# These ask for nothing now.
ADVICE = ("If this controller replaces another one", "Keep this controller's config")


def is_a_question(command):
    return command.startswith("kafka-preflight ") and " -- " not in command


class Guide:
    """For one node. Commands run on `host`, which differs where that node's machine is gone."""

    def __init__(self, site, node, host=None):
        self.site, self.node, self.host = site, node, host or node

    def ask(self, gate):
        self.follow(lambda: self.site.gate(self.node, gate))

    def follow(self, question):
        deadline = time.monotonic() + PATIENCE
        while not self.advance(answer := question()):
            assert time.monotonic() < deadline, f"no progress: {answer}"
            time.sleep(1)

    def advance(self, answer):
        """False if the gate must be asked again."""
        obstacles = [*answer.findings("refuse"), *answer.findings("unknown")]
        steps = [each for each in steps_ahead(answer) if not each["action"].startswith("Do what")]
        if command := next((each["command"] for each in obstacles if each["command"]), None):
            self.run(command)
            return False
        if obstacles and (not steps or steps[0]["needs_go"]):
            assert any(each["retryable"] for each in obstacles), f"no way on is printed: {answer}"
            return False
        for step in steps:
            assert not obstacles or not step["needs_go"], f"{step} must wait: {answer}"
            if not step["edits"] and any(map(is_a_question, step["commands"])):
                # That gate prints the rest.
                self.follow(lambda line=step["commands"][0]: self.put(line))
                break
            self.take(step)
        return True

    def run(self, command):
        take_facts(self.site)
        self.site.run_as_printed(self.host, command)

    def put(self, question):
        take_facts(self.site)
        result = self.site.try_as_printed(self.host, f"{question} -o json")
        assert result.stdout.startswith("{"), result.stdout
        return shown(question, Answer(result.returncode, json.loads(result.stdout)))

    def take(self, step):
        site, node, action = self.site, self.node, step["action"]
        if action.startswith("Restart this node"):
            apply_edits(node, step)
            site.go(node, "restart")
            site.stop(node)
            self.start()
            site.go(node, "ready")
        elif step["commands"]:
            for command in step["commands"]:
                self.run(command)
        elif action.startswith("Start this node"):
            self.start()
        elif action.startswith("Stop this node"):
            site.stop(node)
        elif action.startswith("Remove this node from your list of hosts"):
            (site.dead if node in site.dead else site.controllers).remove(node)
        elif action.startswith(f"Add this controller's address to {BOOTSTRAP}"):
            self.edit_addresses(lambda known: [*known, node.quorum_address])
        elif action.startswith(f"Remove this controller's address from {BOOTSTRAP}"):
            self.edit_addresses(lambda known: [a for a in known if a != node.quorum_address])
        else:
            assert action.startswith(ADVICE), f"this step cannot be followed: {step}"

    def start(self):
        self.site.go(self.node, "start")
        self.site.start(self.node)

    def edit_addresses(self, change):
        for each in self.site.nodes:
            addresses = dict.fromkeys(change(each.settings[BOOTSTRAP].split(",")))
            each.set({BOOTSTRAP: ",".join(addresses)}).write_config()
