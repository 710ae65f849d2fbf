"""What an operator does who reads a remedy, one phrase at a time."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from .. import faults
from ..client import wait_until
from . import disks


class Unfollowable(Exception):
    pass


def start_first(play, node, finding, words):
    first = play.stage.node(int(words[1]))
    if first not in play.starting or "sends you back" not in finding["remedy"]:
        return play.start(first)
    return copy_the_partitions(play, node, finding, words)


def copy_the_partitions(play, node, finding, words):
    first = play.stage.node(int(words[1]))
    for subject in (finding["subject"], *finding["also"]):
        name = Path(subject).parent.name or subject
        home = next((each for each in node.dirs if (each / name).exists()), node.dirs[0])
        with play.watched(f"the copy of {name}", settle=False):
            disks.copy(first.partition(name), home / name)


def bring_back(nodes_of):
    def step(play, node, finding, words):
        stage = play.stage
        down = [
            other for other in nodes_of(stage) if other.id not in stage.up and other is not node
        ]
        if not down and not play.reseat_observers():
            raise Unfollowable("there is nothing to bring back")
        for other in down:
            play.start(other)

    return step


def start_whole_voters(play, node, finding, words):
    stage = play.stage
    down = [
        each
        for each in stage.controllers
        if each.id not in stage.up and each not in {*play.mishaps, *play.starting}
    ]
    for other in down:
        play.start(other)
    if not down and not play.bring_back_the_old_disks(node):
        play.accept(node, finding)


def stop_others(play, node, finding, words):
    for number in words[1].split(", "):
        play.stop(play.stage.node(int(number)))


def elect(play, node, finding, words):
    stage, leader = play.stage, play.stage.node(int(words[1]))
    wanted = json.loads(re.search(r"echo '(.*?)'", finding["command"])[1])
    topics = [each["topic"] for each in wanted["partitions"]]
    with play.watched("the unclean election", blamed=node if node in play.old_disks else None):
        stage.run_printed(finding["command"], BROKER=leader.address)
        wait_until(lambda: stage.settle() or all(map(stage.leader_of, topics)), "the election")


def move_out(play, node, finding, words):
    with play.watched("the move", settle=False):
        shutil.rmtree(words[1])


def move_the_metadata_log(play, node, finding, words):
    with play.watched("the move", settle=False):
        shutil.rmtree(node.metadata_log)


def copy_the_metadata_log(play, node, finding, words):
    with play.stage.host.frozen():
        disks.copy(words[1], node.metadata_log)


def copy_the_file(play, node, finding, words):
    Path(words[2]).mkdir(exist_ok=True)
    shutil.copy(words[1], words[2])


def give_everyone_the_log(play, node, finding, words):
    stage = play.stage
    running = stage.live(stage.nodes)
    if "undoes every change" in finding["remedy"]:
        play.witness.give_up_the_metadata_that_is_not_on(node)
    with play.watched("the copy of the metadata log", settle=False):
        stage.shut_down(*stage.live(stage.brokers))
        stage.shut_down(*stage.live(stage.controllers))
        for other in set(stage.nodes) - {node}:
            disks.copy(node.metadata_log, other.metadata_log)
    stage.settle()
    for other in running:
        play.start(other)


def put_the_id_back(play, node, finding, words):
    faults.edit_meta(directory_id=re.search(r"this voter by (\S+),", finding["message"])[1])(node)


def move_the_index(play, node, finding, words):
    Path(finding["subject"]).with_suffix(".index").unlink()


def cut_it_off(play, node, finding, words):
    subprocess.run(words[1], shell=True, check=True)


# The old disks are not always at hand. Of the steps, the first that fits is followed.
OLD_DISKS = (
    r"bring back (this broker's disk|the directory)|bring the old disks back"
    r"|attach the (newer|right) disk|find the volume|put it back|from a backup"
)
STEPS = (
    (r"start (?:broker|controller) (\d+) first", start_first),
    (r"stop broker ([\d, ]+?)(?: too|, which)", stop_others),
    (r"a copy of the one on broker (\d+)", copy_the_partitions),
    (r"copy the file (/\S+) from node \d+ into (/\S+),", copy_the_file),
    (r"make broker (\d+) the leader with an unclean leader election", elect),
    (r"start each broker that has a replica", bring_back(lambda stage: stage.brokers)),
    (r"bring the (other )?voters back", bring_back(lambda stage: stage.controllers)),
    (r"Start the voters whose logs are undamaged", start_whole_voters),
    (r"move (/\S+) out of the log dir", move_out),
    (r"copy (/\S+) from node \d+ into its place", copy_the_metadata_log),
    (r"move its metadata log's directory (aside|out)", move_the_metadata_log),
    (r"give every controller and broker a copy", give_everyone_the_log),
    (r"put the recorded id back", put_the_id_back),
    (r"segment's \.index file out", move_the_index),
    (r"(truncate -s \d+ \S+)", cut_it_off),
)
ACCEPTANCE = r"waiver|waive this rule"


def follow(play, node, finding):
    remedy = finding["remedy"]

    def says(pattern):
        """A phrase may begin a sentence."""
        return re.search(pattern, remedy, re.IGNORECASE)

    if says(OLD_DISKS) and play.bring_back_the_old_disks(node):
        return None
    if says("gives up the records"):
        play.witness.give_up_what_no_copy_has_whole()
    for pattern, step in STEPS:
        if words := says(pattern):
            return step(play, node, finding, words)
    if says("take a new baseline") and not says("waiver"):
        return play.forget_the_baseline(node)
    if says(ACCEPTANCE):
        return play.accept(node, finding)
    raise Unfollowable(f"{finding['rule']}: {remedy}")
