"""Controllers are added, replaced and retired by following only what the gates print."""

import contextlib

import pytest
from kafkalab.client import wait_until
from kafkalab.quorums.guide import BOOTSTRAP, Guide
from kafkalab.quorums.site import JOINING, directory_id, founded, refusals
from kafkalab.releases import K39, K41, K44
from kafkalab.retirement.printed import apply_edits, steps_ahead

UNFINISHED, LEFTOVER = "quorum.unfinished-change", "cluster.leftover-registration"
OLD_AND_NEW = pytest.mark.parametrize("release", [K39, K44], ids=str)


def bring_in(site, node):
    """From a blank disk. In a process of its own, since `ready` looks at when that began."""
    site.apart.add(node)
    assert "ready.not-running" in refusals(site.gate(node, "ready"))
    assert refusals(site.gate(node, "start"))
    Guide(site, node).ask("format")
    site.write()


def assert_finished(site):
    """Each controller has a vote that counts, nothing is left to do, and nothing is lost."""
    site.await_catching_up(*site.nodes)
    if site.layout.dynamic:
        assert site.seats() == {each.id: directory_id(each) for each in site.controllers}
    for node in site.controllers:
        answer = site.go(node, "ready")
        assert not steps_ahead(answer)
    assert UNFINISHED not in site.checklist("restart").rules("warn")
    spared = next(each for each in site.controllers if each not in site.apart)
    site.go(spared, "stop")
    site.stop(spared)
    site.assert_nothing_is_lost()


def assert_left_behind(site, node):
    """Only 4.4 can take a controller's registration back."""
    answer = site.checklist("restart")
    notes = [each["subject"] for each in answer.findings("note") if each["rule"] == LEFTOVER]
    assert notes == [f"controller {node.id}"] * (site.release is not K44)


@OLD_AND_NEW
def test_a_controller_is_added_and_takes_over_from_the_leader(release, tmp_path):
    with founded(tmp_path, release) as site:
        old, down = site.leading(), site.followers()[0]
        site.stop(down)
        assert refusals(site.gate(old, "retire")) == {"retire.no-majority"}
        site.start(down)

        new = site.new_controller(103)
        bring_in(site, new)
        assert set(site.seats()) == {100, 101, 102, 103}
        assert new.quorum_address in site.broker.settings[BOOTSTRAP]

        Guide(site, old).ask("retire")
        assert not site.runs(old)
        site.write()
        assert_left_behind(site, old)
        assert_finished(site)


@OLD_AND_NEW
def test_a_dead_controller_is_replaced(release, tmp_path):
    with founded(tmp_path, release) as site:
        dead, down = site.followers()

        def question():
            return site.checklist("retire", "--nodes", dead.id)

        site.lose(dead)
        site.stop(down)
        assert refusals(question()) == {"retire.no-majority"}
        site.start(down)
        site.write()
        assert "retire.fragile-quorum" in question().rules("warn")

        bring_in(site, site.new_controller(103))
        Guide(site, dead, host=site.broker).follow(question)
        site.write()
        assert_left_behind(site, dead)
        assert_finished(site)


@pytest.mark.parametrize(("release", "dynamic"), [(K39, False), (K39, True), (K44, True)], ids=str)
def test_a_controllers_disk_is_replaced(release, dynamic, tmp_path):
    with founded(tmp_path, release, dynamic) as site:
        node, other = site.followers()
        site.blank(node)
        site.write()
        assert refusals(site.gate(other, "stop")) == {"quorum.no-majority"}
        bring_in(site, node)
        assert_finished(site)


@OLD_AND_NEW
def test_a_half_finished_replacement_is_reported_until_it_is_done(release, tmp_path):
    with founded(tmp_path, release) as site:
        node, other = site.followers()

        def assert_reported(in_the_checklist):
            site.write()
            assert in_the_checklist in site.checklist("restart").rules("warn")
            for answer in (site.gate(other, "stop"), site.gate(site.broker, "ready")):
                assert answer.finding(UNFINISHED)["subject"] == f"controller {node.id}"
            assert "add-controller" in str(site.gate(node, "ready").report)

        lost = site.seats()[node.id]
        site.blank(node)
        site.run_storage_tool(node, JOINING)
        site.apart.add(node)
        site.start(node)
        assert_reported("quorum.directory-id-mismatch")
        assert refusals(site.gate(other, "stop")) == {"quorum.no-majority"}
        seat = ("--controller-id", node.id, f"--controller-directory-id={lost}")
        assert site.quorum_tool("remove-controller", *seat).returncode == 0
        assert_reported(UNFINISHED)
        Guide(site, node).ask("ready")
        assert_finished(site)


@pytest.mark.parametrize("release", [K41, K44], ids=str)
def test_a_static_quorum_becomes_dynamic_and_changes_a_voter(release, tmp_path):
    with founded(tmp_path, release, dynamic=False) as site:
        old = site.followers()[0]
        refusal = site.gate(old, "retire")
        assert refusals(refusal) == {"retire.static-quorum"}
        assert not steps_ahead(site.gate(old, "restart"))
        Guide(site, old).run(refusal.finding("retire.static-quorum")["command"])
        site.write()
        for node in site.controllers:
            Guide(site, node).ask("restart")
        # The only broker cannot be spared, so it takes its edit with an outage.
        (step,) = steps_ahead(site.gate(site.broker, "restart"))
        apply_edits(site.broker, step)
        site.restart(site.broker)
        assert not any("controller.quorum.voters" in each.settings for each in site.nodes)

        bring_in(site, site.new_controller(103))
        Guide(site, old).ask("retire")
        assert site.seats() == {each.id: directory_id(each) for each in site.controllers}
        assert_finished(site)


@pytest.mark.parametrize("follows_the_remedy", [True, False])
def test_a_broker_knows_only_the_addresses_that_it_started_with(follows_the_remedy, tmp_path):
    with founded(tmp_path, K44, voters=1) as site:
        broker, old = site.broker, site.controllers[0]
        site.stop(broker)
        site.apart.add(broker)
        site.start(broker)
        new = site.add_by_hand(101)
        assert refusals(site.gate(old, "retire")) == {"retire.sole-address"}
        broker.set({BOOTSTRAP: f"{old.quorum_address},{new.quorum_address}"}).write_config()
        assert site.gate(old, "retire").rules("unknown") == ["retire.sole-address"]
        if follows_the_remedy:
            site.restart(broker)
            site.go(old, "retire")
        assert site.remove_voter(old).returncode == 0
        site.lose(old)

        def follows_the_new_leader():
            return broker.id in {each.id for each in site.quorum().observers}

        with contextlib.nullcontext() if follows_the_remedy else pytest.raises(TimeoutError):
            wait_until(follows_the_new_leader, "the broker", 30)
