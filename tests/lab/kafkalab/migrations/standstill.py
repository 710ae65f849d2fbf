"""The states from which a cluster cannot come to rest by itself, as Kafka shows them."""

import json
import re

from .configs import mode_of

RETRIES = re.compile(r"Encountered ZooKeeper error during event (\w+)|Unhandled error in (\w+)")
# A broker's last session, or an election, passes.
TURNED_AWAY = re.compile(r"Unable to register broker (\d+) .* error (?!DUPLICATE|NOT_CONTR)(\w+)")
GIVES_UP = re.compile(r"Will not proceed with a migration|but the ZK state does not")


def election_known_to(node):
    state = node.metadata_log / "quorum-state"
    known = json.loads(state.read_text()) if state.exists() else {}
    return known.get("leaderEpoch", 0), known.get("leaderId", -1)


def of_a_leftover_election(stage):
    """A broker takes no news of an epoch that it already knows a leader of, or has gone beyond."""
    epoch, leader = election_known_to(stage.leader)
    for node in stage.live(stage.in_mode("flagged")):
        own_epoch, own_leader = election_known_to(node)
        is_astray = own_epoch > epoch or (own_epoch == epoch and own_leader not in (-1, leader))
        if is_astray and stage.status(node)["in_quorum"] == "STARTING":
            return (
                f"{node.name} stays fenced: it follows {own_leader} in epoch {own_epoch}, "
                f"and {leader} leads in epoch {epoch}"
            )
    return None


def of_the_driver(stage, recently):
    driver, log = stage.status(stage.leader)["driver"], stage.logged()
    failures = RETRIES.findall(recently)
    if len(failures) >= 4:
        return f"the controller fails again and again in {''.join(failures[-1])}"
    if driver == "INACTIVE" and (words := GIVES_UP.search(log)):
        return f"the controller gives the migration up: {words[0]}"
    if driver == "SYNC_KRAFT_TO_ZK" and "Starting ZK migration" not in log:
        return "the controller has taken ZooKeeper over, and skipped the copy"
    if stage.live(stage.in_mode("flagged")) != stage.brokers or stage.is_copied:
        return None
    if any(stage.status(node)["in_quorum"] != "RUNNING" for node in stage.brokers):
        return None
    if any(mode_of(node) == "final" for node in stage.controllers):
        return "every broker has registered, and the copy waits for a controller without the flag"
    last = re.findall(r"\[KRaftMigrationDriver.*", log)[-1]
    if driver == "WAIT_FOR_BROKERS" and "No brokers are registered in ZK" in last:
        return "every broker has registered, and the controller finds none in its ZooKeeper"
    awaited = re.search(r"Still waiting for ZK brokers \[(.*?)\]", last)
    if awaited and set(map(int, awaited[1].split(","))) - stage.up:
        return f"every broker has registered, and the copy waits for broker {awaited[1]}"
    return None


def reason_for_standstill(stage):
    recently = stage.host.logged()[stage.last_rest :]
    if "written by another controller" in recently:
        return "ZooKeeper's controller may not touch a partition that KRaft has written"
    if "INCONSISTENT_CLUSTER_ID in FETCH" in recently:
        return "the quorum takes a broker for one of another cluster"
    if len(refusals := TURNED_AWAY.findall(recently)) >= 4:
        return "the controller turns broker {} away with {}".format(*refusals[-1])
    is_taken = stage.kind_of("/controller") == "persistent"
    if is_taken and not stage.live(stage.controllers):
        return "no controller runs, and /controller keeps the brokers from electing one"
    if is_taken and stage.is_copied and (plain := stage.live(stage.in_mode("plain"))):
        return f"{plain[0].name} runs, and the KRaft controller knows nothing of it"
    if stage.is_final and (left := stage.live(stage.in_mode("plain", "flagged"))):
        return f"the migration is finalized, and no controller tells {left[0].name} anything"
    return stage.leader and (of_a_leftover_election(stage) or of_the_driver(stage, recently))
