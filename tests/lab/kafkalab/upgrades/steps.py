"""What the gate said before a step, what Kafka then did, and whether the two agree."""

from dataclasses import dataclass


@dataclass
class Step:
    name: str
    answers: dict  # by the way in which the gate was asked
    harm: str | None
    log: str
    refuses: str | None
    warns: tuple = ()
    spares: tuple = ()  # warnings that would be false
    mentions: tuple = ()  # words that the warnings must hold
    start_only_warns: bool = False  # for harm that leaves the broker serving

    def objections(self, question, answer):
        if self.start_only_warns and question == "start":
            if answer.status != 0 or self.refuses not in answer.rules("warn"):
                yield f"{self.refuses} should only warn"
        elif (answer.status, set(answer.rules())) != (
            (1, {self.refuses}) if self.harm else (0, set())
        ):
            yield f"{self.refuses} alone should refuse" if self.harm else "it should say go"
        warned = set(answer.rules("warn"))
        # A start does not know which release ran before it, so it cannot warn of a change.
        if not question.startswith("start"):
            yield from (f"{rule} should warn" for rule in self.warns if rule not in warned)
            text = str(answer.findings("warn"))
            yield from (f"a warning should name {key}" for key in self.mentions if key not in text)
        yield from (f"{rule} should not warn" for rule in self.spares if rule in warned)

    def disagreements(self):
        return [
            f"{self.name}, `{question}`: {objection}. Kafka: {self.harm or 'no harm'}\n{answer}"
            for question, answer in self.answers.items()
            for objection in self.objections(question, answer)
        ]

    def __str__(self):
        statuses = [answer.status for answer in self.answers.values()]
        return f"{self.name}: the gate exits {statuses}; Kafka: {self.harm or 'no harm'}"
