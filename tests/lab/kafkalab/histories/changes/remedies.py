"""What an operator does who reads a refusal of `retire`. A step says whether it could be taken."""

import re

from ...nodes import METADATA
from .. import disks, remedies


class Settled(Exception):
    """The remedy has done the job in another way."""


def start_all(errand, nodes):
    stage = errand.stage
    down = [each for each in nodes if each.id not in stage.up | stage.absent]
    for each in down:
        errand.play.start(each)
    return bool(down)


def start_it(errand, finding, words):
    return start_all(errand, [errand.node])


def start_one_of(errand, finding, words):
    return any(start_all(errand, [errand.stage.node(int(n))]) for n in words[1].split(" or "))


def start_the_other_brokers(errand, finding, words):
    return start_all(errand, [each for each in errand.stage.brokers if each is not errand.node])


def start_the_voters(errand, finding, words):
    return start_all(errand, errand.stage.controllers)


def stop_it(errand, finding, words):
    errand.play.stop_with_leave(errand.node)
    return True


def run_the_command(errand, finding, words):
    errand.run(finding["command"])
    return True


def wait(errand, finding, words):
    if not errand.stage.throttled:
        return False
    with errand.play.watched("the wait"):
        errand.stage.lift_the_throttle()
    return True


def drain_it(errand, finding, words):
    is_possible = errand.node.id in errand.stage.up and len(errand.node.dirs) > 1
    if is_possible:
        errand.play.drain(errand.node, errand.directory)
    return is_possible or start_it(errand, finding, words)


def add_a_broker(errand, finding, words):
    return start_all(errand, [errand.stage.add_a_broker()])


def add_a_controller(errand, finding, words):
    stage = errand.stage
    errand.play.seat(stage.add_a_controller(max(each.id for each in stage.controllers) + 1))
    return True


def make_it_dynamic(errand, finding, words):
    errand.run(finding["command"])
    errand.stage.is_dynamic = True
    return True


def give_its_id_to_a_new_machine(errand, finding, words):
    play, node = errand.play, errand.node
    play.stop_with_leave(node)
    play.remember_its_records(node)
    disks.empty(*node.dirs)
    errand.stage.absent.discard(node.id)
    play.seat(node)
    raise Settled


def set_and_restart(errand, finding, words):
    errand.play.stop_with_leave(errand.node)
    errand.node.set({words[1]: words[2]})
    return start_it(errand, finding, words)


def pin_the_metadata_log(errand, finding, words):
    node = errand.node
    return node.set({"metadata.log.dir": node.partition(METADATA).parent})


def start_it_blank(errand, finding, words):
    errand.stage.absent.discard(errand.node.id)
    return start_it(errand, finding, words)


def accept(errand, finding, words):
    errand.play.accept(errand.node, finding)
    return True


# Of the steps that a report's remedies name, the first that can be taken is. A loss comes last.
STEPS = (
    (r"make the quorum dynamic with this command", make_it_dynamic),
    (r"start to move [^.;]* with this command|lift the cordon with", run_the_command),
    (r"until broker ([\d or]+) runs, so start it", start_one_of),
    (r"with --wait 3600", wait),
    (r"start the broker with its config as it is|keep the broker running, or start it", start_it),
    (r"start every other broker|bring the other replicas back", start_the_other_brokers),
    (r"start this controller, bring the other voters back", start_the_voters),
    (r"add a broker first", add_a_broker),
    (r"add another controller first", add_a_controller),
    (r"give the new machine the same node\.id", give_its_id_to_a_new_machine),
    (r"set (\S+)=(\S+) in this controller's config\. Restart", set_and_restart),
    (r"set metadata\.log\.dir to the directory that holds the current log", pin_the_metadata_log),
    (r"stop the broker first", stop_it),
    (r"move the partition out of this directory|while the directory is drained", drain_it),
    (r"start a blank broker with this id", start_it_blank),
    (r"(?:cannot be repaired|permanently lost), waive this rule", accept),
)


def follow(errand, findings):
    for pattern, step in STEPS:
        for finding in findings:
            words = re.search(pattern, finding["remedy"], re.IGNORECASE)
            if words and step(errand, finding, words):
                return None
    return remedies.follow(errand.play, errand.node, findings[0])
