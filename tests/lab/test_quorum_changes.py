"""Ways to change a quorum that go wrong or do nothing: what Kafka does, and what the gates say."""

import json

import pytest
from kafkalab.client import wait_until
from kafkalab.histories import disks
from kafkalab.quorums.site import (
    AUTO_JOIN,
    JOINING,
    NOT_YET_HEARD,
    await_the_voters_reports,
    directory_id,
    founded,
    refusals,
)
from kafkalab.releases import K39, K40, K41, K43, K44
from kafkalab.servers import run_tool

CONVERT = ("upgrade", "--feature", "kraft.version=1")
UNFINISHED, LEFTOVER = "quorum.unfinished-change", "cluster.leftover-registration"
BLOCKED, SECOND_FOUNDER = "feature.blocked-by-registration", "quorum.second-founder"


def quorum_state(node):
    return json.loads((node.metadata_log / "quorum-state").read_text())


def batches_of(node):
    return list(disks.batches_in(disks.log_of(node.metadata_log)))


def await_exit(server, words):
    wait_until(lambda: not server.alive(), "the exit")
    assert words in server.log()


@pytest.mark.parametrize("release", [K39, K40], ids=str)
def test_a_conversion_that_only_prints_success(release, tmp_path):
    with founded(tmp_path, release, dynamic=False) as site:
        before, status, printed = site.features(*CONVERT)
        assert (status, printed) == (0, "kraft.version was upgraded to 1.")
        voter = site.followers()[0]
        assert "kraft.version feature is 0" in site.remove_voter(voter).stdout
        assert refusals(before) == {"feature.invalid-change"}
        assert refusals(site.gate(voter, "retire")) == {"retire.static-quorum"}


@pytest.mark.parametrize("release", [K41, K44], ids=str)
def test_a_conversion_in_place_needs_every_voter_registered(release, tmp_path):
    with founded(tmp_path, release, dynamic=False, late=1) as site:
        late = site.controllers[-1]
        too_early, status, printed = site.features(*CONVERT)
        assert status != 0
        assert f"controller {late.id} has not registered" in printed

        site.start(late)
        site.await_catching_up(late)
        site.write()
        leader = site.leading()
        in_time, status, printed = site.features(*CONVERT)
        if NOT_YET_HEARD in printed:
            await_the_voters_reports(str(in_time.report))
            in_time, status, printed = site.features(*CONVERT)
        assert status == 0, printed
        assert site.seats() == {each.id: directory_id(each) for each in site.controllers}
        assert quorum_state(leader)["data_version"] == 0

        assert refusals(too_early) == {BLOCKED}
        assert not refusals(in_time)
        site.go(leader, "retire")


def test_configs_that_are_swapped_before_the_conversion(tmp_path):
    with founded(tmp_path, K44, dynamic=False) as site:
        followers, leader = site.followers(), site.leading()
        answers = []
        for node in followers:
            answers.append(site.gate(node.with_dynamic_quorum(), "restart"))
            site.stop(node)
            # What it remembers of the last election can make it exit instead.
            (node.metadata_log / "quorum-state").unlink()
            site.start(node)
            site.await_catching_up(node)
            assert quorum_state(node)["currentVoters"] == []
        assert len(site.seats()) == 3
        stopping = site.gate(leader, "stop")
        site.stop(leader)
        assert site.stays_leaderless()
        answers.append(site.gate(leader.with_dynamic_quorum(), "start"))
        site.launch(leader)
        wait_until(lambda: quorum_state(leader)["currentVoters"] == [], "its start")
        assert site.stays_leaderless()

        for answer in answers:
            assert "quorum.no-voters" in refusals(answer)
        assert "quorum.no-majority" in refusals(stopping)


def test_a_controller_that_is_down_cannot_be_added(tmp_path):
    with founded(tmp_path, K44) as site:
        node = site.new_controller(103)
        formatting = site.format_behind_the_gate(node, JOINING)
        assert site.add_voter(node).returncode != 0
        assert node.id not in site.seats()
        down = site.gate(node, "ready")
        site.start(node)
        site.await_catching_up(node)
        assert node.id not in site.seats()
        observing = site.checklist("restart")
        assert site.add_voter(node).returncode == 0
        assert site.seats()[node.id] == directory_id(node)

        assert not refusals(formatting)
        assert refusals(down) == {"ready.not-running"}
        assert UNFINISHED in observing.rules("warn")
        site.await_catching_up(*site.nodes)
        assert UNFINISHED not in site.checklist("restart").rules("warn")


def test_a_new_disk_only_observes_while_the_lost_one_keeps_the_seat(tmp_path):
    with founded(tmp_path, K44) as site:
        node, other = site.followers()
        lost = directory_id(node)
        site.blank(node)
        formatting = site.format_behind_the_gate(node, JOINING)
        site.start(node)
        site.await_catching_up(node)
        assert site.seats()[node.id] == lost != directory_id(node)
        assert "DuplicateVoterException" in site.add_voter(node).stdout
        answers = [site.gate(each, "restart") for each in (node, other)]
        site.stop(other)
        assert site.stays_leaderless()

        assert not refusals(formatting)
        assert refusals(answers[1]) == {"quorum.no-majority"}
        assert "quorum.directory-id-mismatch" in answers[0].rules("warn")
        assert UNFINISHED in answers[1].rules("warn")


def test_auto_join_takes_the_seat_and_takes_it_back(tmp_path):
    with founded(tmp_path, K43, settings={AUTO_JOIN: "true"}) as site:
        node = site.followers()[0]

        def is_seated():
            return site.seats().get(node.id) == directory_id(node)

        site.blank(node)
        formatting = site.format_behind_the_gate(node, JOINING)
        starting = site.gate(node, "start")
        site.start(node)
        wait_until(is_seated, "the seat")
        site.await_catching_up(*site.nodes)
        seated, leaving = site.checklist("restart"), site.gate(node, "retire")
        assert site.remove_voter(node).returncode == 0
        wait_until(is_seated, "the return", 30)

        assert not refusals(formatting) | refusals(starting)
        assert UNFINISHED not in seated.rules("warn")
        assert refusals(leaving) == {"retire.would-rejoin"}


def test_the_original_list_makes_a_blank_disk_the_old_voter(tmp_path):
    """So it elects a voter that has missed a topic."""
    with founded(tmp_path, K43) as site:
        node, behind = site.followers()
        leader, seat = site.leading(), directory_id(node)
        site.stop(behind)
        site.write()
        site.blank(node)
        formatting = site.format_behind_the_gate(node, "--initial-controllers", site.initial_voters)
        assert directory_id(node) == seat
        site.stop(site.broker, leader)
        site.start(behind)
        starting = site.gate(node, "start")
        site.start(node)
        assert site.leading() is behind
        assert site.written[-1].encode() in disks.log_of(leader.metadata_log)
        assert site.written[-1].encode() not in disks.log_of(behind.metadata_log)

        assert "quorum.not-new" in refusals(formatting)
        assert "quorum.older-log-wins" in refusals(starting)


def test_a_standalone_format_in_the_first_epoch_exits(tmp_path):
    with founded(tmp_path, K44, voters=1) as site:
        node = site.add_by_hand(101)
        site.add_by_hand(102)
        assert site.quorum().epoch == 1
        site.blank(node)
        formatting = site.format_behind_the_gate(node, "--standalone")
        starting = site.gate(node, "start")
        await_exit(site.launch(node), "inconsistent with current leader")
        assert quorum_state(node)["leaderId"] == node.id

        assert refusals(formatting) == {"quorum.not-new"}
        assert SECOND_FOUNDER in refusals(starting)
        assert SECOND_FOUNDER in refusals(site.gate(node, "start"))


def test_a_standalone_format_in_a_later_epoch_keeps_its_own_records(tmp_path):
    with founded(tmp_path, K43) as site:
        while site.quorum().epoch < 3:
            site.restart(site.leading())
        node, leader = site.followers()[0], site.leading()
        site.blank(node)
        formatting = site.format_behind_the_gate(node, "--standalone")
        starting = site.gate(node, "start")
        # It runs on, or exits once a batch overlaps its own or builds on a record that it lacks.
        server = site.launch(node)
        wait_until(
            lambda: set(batches_of(node)) & set(batches_of(leader))
            or "UnexpectedAppendOffsetException" in server.log(),
            "the leader's records",
        )
        assert site.seats()[node.id] != directory_id(node)
        assert batches_of(node)[0] != batches_of(leader)[0]

        assert refusals(formatting) == {"quorum.not-new"}
        assert SECOND_FOUNDER in refusals(starting)
        assert SECOND_FOUNDER in refusals(site.gate(node, "ready"))
        assert SECOND_FOUNDER in refusals(site.checklist("restart"))


def test_removing_a_live_voter_while_another_is_down(tmp_path):
    with founded(tmp_path, K44) as site:
        leaving, down = site.followers()
        leader = site.leading()
        site.stop(down)
        before = site.gate(leaving, "retire"), site.checklist("retire", "--nodes", leaving.id)
        assert site.remove_voter(leaving).returncode != 0
        assert site.stays_leaderless()
        assert quorum_state(leader)["leaderId"] == -1
        after = site.gate(leader, "ready")
        site.start(down)
        assert set(site.seats()) == {leader.id, down.id}

        for answer in before:
            assert refusals(answer) == {"retire.no-majority"}
        assert refusals(after)


def test_a_registration_outlives_its_controller_and_blocks_its_own_removal(tmp_path):
    with founded(tmp_path, K39, voters=1) as site:
        gone = site.new_controller(101)
        site.run_storage_tool(gone, JOINING)
        site.apart.add(gone)

        def register():
            site.launch(gone).wait_for("Our registration has been persisted")
            site.stop(gone)

        def unregister():
            words = ("--bootstrap-server", site.broker.address, "--id", gone.id)
            return run_tool(site.broker, "kafka-cluster", "unregister-controller", *words)

        register()
        site.controllers.remove(gone)
        on_3_9 = site.checklist("restart")
        site.move(K44)
        blocked, status, printed = site.features("upgrade", "--release-version", "4.4")
        assert status != 0
        assert f"Controller {gone.id}" in printed
        assert "does not support the controller unregistration" in unregister().stdout

        gone.release = K44
        register()
        cleared, status, printed = site.features("upgrade", "--release-version", "4.4")
        assert status == 0, printed
        site.write()

        assert on_3_9.finding(LEFTOVER)
        assert refusals(blocked) == {BLOCKED}
        assert not refusals(cleared)
        site.run_as_printed(site.broker, site.checklist("restart").finding(LEFTOVER)["command"])
        assert "not currently registered" in unregister().stdout
        site.write()
        assert LEFTOVER not in site.checklist("restart").rules("note")
