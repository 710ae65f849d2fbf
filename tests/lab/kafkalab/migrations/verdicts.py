"""Holds the gate's answers against what real Kafka then did."""


def recorded_answer(question):
    return question["answer"]


def disagreements(run, answer_to):
    for question in run["questions"]:
        answer, where = answer_to(question), f"{question['asked']} before {question['before']}"
        if answer["verdict"] == "unknown":
            yield f"{where}: unknown with fresh facts of all nodes: {answer['rules']}"
        if question.get("waited_in_vain"):
            yield f"{where}: {answer['rules']} was said to pass by waiting"
        if run["defied"]:
            if run["harm"] and answer["verdict"] == "go":
                yield f"{where}: wrong go: {run['harm']}"
            if not run["harm"] and answer["verdict"] != "go":
                yield f"{where}: wrong refusal: {answer['rules']}"
        elif question["answer"]["verdict"] == "go" and answer["verdict"] != "go":
            yield f"{where}: refused for {answer['rules']}, and the cluster went on unmended"
        elif answer["rules"] != question["answer"]["rules"]:
            yield f"{where}: the remedy that was followed is not that of {answer['rules']}"
    given = {rule for question in run["questions"] for rule in answer_to(question)["warnings"]}
    yield from (f"no warning of {rule}" for rule in run["needed_warnings"] if rule not in given)
    if run["harm"] and not run["defied"]:
        yield f"every answer was heeded, and yet: {run['harm']}"


def disagreements_in(runs, answer_to=recorded_answer):
    return [
        f"run {number}: {text}"
        for number, run in enumerate(runs)
        for text in disagreements(run, answer_to)
    ]


def tally(runs):
    for run in runs:
        yield from (f"a harm that only {rule} warns of" for rule in run["needed_warnings"])
        for question in run["questions"]:
            gate = f"{'' if question['node'] else 'cluster '}{question['gate']}"
            if question["answer"]["verdict"] == "go":
                yield f"{gate}: go, and no harm"
            else:
                yield f"{gate}: refused, and the {'harm shown' if run['defied'] else 'remedy followed'}"
