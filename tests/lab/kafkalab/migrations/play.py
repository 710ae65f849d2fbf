"""One run of a migration: an operator who asks before each move, and heeds the answer or not."""

import re

from ..histories.remedies import Unfollowable
from ..histories.stage import Restless
from ..histories.verdicts import blocking
from ..world import Broken
from .configs import mode_of
from .moves import Operator
from .plan import FORWARD, Move, into_dual_write, roll
from .questions import ask_patiently
from .remedies import Abandoned, follow

MOST_REMEDIES = 6
CHECKLISTS = {
    **dict.fromkeys(FORWARD, "migrate"),
    **dict.fromkeys(("back", "drop", "plain"), "rollback"),
    "finalize": "finalize",
}


class Play:
    """It defies the first refusal whose rules are not among `heeded`, and then asks no more."""

    def __init__(self, stage, heeded):
        self.stage, self.heeded = stage, heeded
        self.operator = Operator(stage, self.clear)
        self.questions, self.story = [], []
        self.defied = None
        self.asks = True
        self.checklist = "migrate"  # the one that was last asked
        self.move = None
        self.waivers = []

    def run(self, moves):
        self.stage.found()
        self.operator.witness.furnish()
        try:
            for move in moves:
                self.asks = move.asks
                self.perform(move)
                if self.defied:
                    for later in self.all_that_is_vouched_for():
                        self.perform(later)
                    break
            self.operator.examine()
        except Broken as failure:
            return str(failure)
        except Unfollowable as problem:
            if self.defied:
                raise Restless(problem) from None
            return f"the remedy cannot be followed: {problem}"
        return None

    def all_that_is_vouched_for(self):
        """By the checklist that was last asked, since the harm of a refused step can come late."""
        stage, ids = self.stage, self.stage.layout.broker_ids
        if self.checklist == "finalize":
            yield from (Move("finalize"), *roll("restart", ids), *roll("kraft", ids))
            return
        if self.checklist == "migrate":
            yield from (*into_dual_write(ids), *roll("kraft", ids), Move("elect"))
        elif any(mode_of(node) == "final" for node in stage.controllers):
            yield Move("elect")
        yield from (*roll("back", ids), Move("drop"))
        # Any order must do, and a restart of ZooKeeper's controller would mend its epoch.
        yield from roll("plain", sorted(ids, key=stage.is_zookeepers_controller))
        if self.checklist == "rollback":
            yield from into_dual_write(ids)

    def clear(self, gate, node=None, **options):
        """Asks, and follows remedies, until the gate says go or is defied."""
        for _ in range(MOST_REMEDIES):
            if self.defied or not self.asks:
                return None
            asked = gate() if callable(gate) else gate
            known = {"cluster_id": self.operator.cluster_id, "waivers": self.waivers}
            question, report = ask_patiently(self.stage, asked, node, **known, **options)
            self.questions.append(question | {"before": self.move})
            self.tell(question, report)
            if not blocking(report):
                return report
            if question["answer"]["rules"] not in self.heeded:
                self.defied = self.questions[-1]
                self.story.append("  goes ahead anyway")
                return None
            follow(self, node, blocking(report)[0])
        raise Unfollowable(f"{question['asked']} is still refused")

    def tell(self, question, report):
        self.story.append(f"  {question['asked']}: {report['verdict']}")
        for each in report["findings"]:
            line = f"    {each['level']} {each['rule']}: {each['subject']}: {each['message']}"
            if each in blocking(report):
                self.story.append(f"{line} => {each['remedy']} {each['command']}")
            elif each["rule"].startswith(("migration", "meta")) and line not in self.story:
                self.story.append(line)

    def perform(self, move, asks_the_checklist=True):
        if not self.operator.is_due(move):
            return
        self.move, defied = repr(move), self.defied
        self.story.append(self.move)
        try:
            if asks_the_checklist and move.what in CHECKLISTS:
                self.ask_the_checklist(CHECKLISTS[move.what])
            elif asks_the_checklist and not self.stage.is_final:
                self.ask_the_checklist(self.checklist)
            # Against a checklist, the move's own mishap would only hide what was refused.
            if self.operator.is_due(move) and self.defied is defied:
                self.operator.act(move)
        except Abandoned:
            self.story.append("  gives that up")

    def ask_the_checklist(self, gate):
        self.checklist = gate
        report = self.clear(gate)
        if gate == "finalize" and report:
            printed = " ".join(finding["command"] for finding in report["findings"])
            self.waivers += sorted(set(re.findall(r"--waive (\S+)", printed)) - {*self.waivers})
