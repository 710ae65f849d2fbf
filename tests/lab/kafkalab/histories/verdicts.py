"""Holds the gate's answers against what real Kafka then did."""

# A disk that was restored looks whole. Alone, a gate can only say that it has not compared it.
COMPARING = {"replica.older-copy-leads", "quorum.older-log-wins"}


def blocking(report):
    findings = (each for each in report["findings"] if not each["waived"])
    return [each for each in findings if each["level"] in ("refuse", "unknown")]


def summary_of(report):
    return {
        "verdict": report["verdict"],
        "rules": sorted({finding["rule"] for finding in blocking(report)}),
        "not_examined": [gap["rule"] for gap in report["not_examined"]],
    }


def disagreements(step, answers):
    """`answers` has the summary of each way of asking, or nothing for a step that has no gate."""
    harm = step.get("harm")
    if not answers:
        return [f"harm comes of it: {harm}"] if harm else []
    full, alone, found = answers["peers"], answers.get("alone"), []
    if full["verdict"] == "unknown":
        found.append(f"unknown with fresh peers: {full['rules']}")
    if step.get("waited_in_vain"):
        found.append("it was said to pass by waiting")
    if harm is None:
        if full["rules"] != step["answers"]["peers"]["rules"]:
            found.append(
                f"the remedy that was followed is that of other rules than {full['rules']}"
            )
    elif full["verdict"] != "go":
        if not harm and not step["accepted"]:
            found.append(f"wrong refusal: {full['rules']}")
    elif harm:
        found.append(f"wrong go: {harm}")
    deciding = set(full["rules"]) | (COMPARING if step["baseline"] else set())
    if (
        harm
        and full["rules"]
        and alone
        and alone["verdict"] == "go"
        and deciding.isdisjoint(alone["not_examined"])
    ):
        found.append(f"wrong go alone, which does not say that it left out {full['rules']}")
    return found


def disagreements_in(runs, answers_to=lambda step: step["answers"]):
    return [
        f"run {number}, step {place} ({step['did']}): {text}"
        for number, steps in enumerate(runs)
        for place, step in enumerate(steps)
        for text in disagreements(step, "gate" in step and answers_to(step))
    ]


def tally(runs, answers_to):
    for step in (step for steps in runs for step in steps if "gate" in step):
        answers = answers_to(step)
        gate = step["gate"] + " --log-dir" * ("log_dir" in step)
        if answers["peers"]["verdict"] == "go":
            yield f"{gate}: go, {'with a waiver' if step['waivers'] else 'and no harm'}"
        elif "harm" not in step:
            yield f"{gate}: refused, and the remedy followed"
        else:
            shared = " once another damaged node ran too" * step.get("with_other_mishaps", False)
            yield f"{gate}: refused, and the harm shown{shared}"
            if "alone" in answers:
                yield f"harmful, and alone: {answers['alone']['verdict']}"
