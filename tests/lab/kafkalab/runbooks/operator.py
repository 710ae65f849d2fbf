"""Pastes a runbook's blocks into bash, on the lab's nodes."""

import json
import time

from ..gate import Answer

PATIENCE = 300  # seconds


class Section:
    """One pass through a section. It can skip a step, but goes back only with `again`."""

    def __init__(self, site, book, title, **values):
        self.site, self.book, self.title, self.values = site, book, title, values
        self.reached = 0

    def shell(self, node, script, **values):
        values = self.site.values_on(node) | self.values | values
        return self.site.bash(node, self.book.variables(values), script)

    def attempt(self, step, node, again=False, **values):
        assert again or step >= self.reached, f"step {step} after step {self.reached}"
        self.reached = max(step, self.reached)
        return self.shell(node, self.book.steps[self.title, step], **values)

    def run(self, step, *nodes, status=0, **options):
        """On each node in turn. Gives what the last one printed."""
        for node in nodes:
            result = self.attempt(step, node, **options)
            self.accept(step, node, result, status)
        return result.stdout

    def accept(self, step, node, result, status=0):
        assert result.returncode == status, f"{self.title}, step {step}, on {node.name}"
        self.book.not_run.discard((self.title, step))

    def refused(self, step, node, rule, status=1, **options):
        result = self.attempt(step, node, **options)
        assert (result.returncode, rule in result.stdout) == (status, True), rule

    def report(self, step, node):
        """What a step of one question prints, in the form that a program can read."""
        result = self.shell(node, self.book.steps[self.title, step].rstrip() + " -o json")
        return Answer(result.returncode, json.loads(result.stdout))

    def paste(self, node, command):
        assert self.shell(node, command).returncode == 0, command

    def follow(self, step, node, warnings=(), but=(), again=False):
        """Runs each printed command and asks again, until nothing blocks `but` those rules.

        Gives the rules whose commands it ran."""
        followed = set()
        deadline = time.monotonic() + PATIENCE
        while True:
            status = self.attempt(step, node, again).returncode
            answer = self.report(step, node)
            findings = answer.findings("refuse") + answer.findings("unknown")
            findings += [each for each in answer.findings("warn") if each["rule"] in warnings]
            left = [each for each in findings if each["rule"] not in but]
            if not left and status == answer.status:
                if status == 0:
                    self.book.not_run.discard((self.title, step))
                return followed
            assert time.monotonic() < deadline, f"no progress: {answer}"
            if finding := next((each for each in left if each["command"]), None):
                self.paste(node, finding["command"])
                followed.add(finding["rule"])
            time.sleep(3)
