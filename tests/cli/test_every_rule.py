"""It runs last, and needs the whole suite before it in one process."""

from kafkalab.gate import ask

NEVER_EXAMINED = {"disk.smart-failing"}


def test_each_rule_has_fired_in_one_test_and_passed_in_another(ledger):
    rules = {rule["id"] for rule in ask("explain").report}
    assert not rules - ledger["fired"], " ".join(sorted(rules - ledger["fired"]))
    assert rules - ledger["passed"] == NEVER_EXAMINED, " ".join(sorted(rules - ledger["passed"]))
