"""What an operator does who reads a remedy, one phrase at a time."""

import re
import shlex
import shutil
import subprocess

from ..content.tools import install_tools
from ..content.znodes import acls, config
from ..gate import PROGRAM
from ..histories.remedies import Unfollowable
from ..nodes import CLUSTER_ID, FLAG, METADATA, ZOOKEEPER
from ..releases import K39
from ..servers import jvm_environment
from .configs import (
    AUTHORIZER,
    KRAFT_AUTHORIZER,
    LISTENER_MAP,
    PROTOCOL,
    SECRETS,
    ZOOKEEPER_AUTHORIZER,
    configure,
    mode_of,
)
from .plan import Move, into_dual_write, roll


class Abandoned(Exception):
    """The remedy is not to make the move."""


class Reading:
    """One refusal, and the ways to act on it. `asked` is the node whose gate gave it, if any."""

    def __init__(self, play, asked, finding):
        self.play, self.stage, self.finding = play, play.stage, finding
        self.operator = play.operator
        named = (each for each in self.stage.nodes[1:] if str(each.id) == finding["node"])
        self.asked, self.node = asked, next(named, asked)

    def amend(self, nodes, edit):
        """A running node is restarted for it."""
        for node in nodes:
            if node.id in self.stage.up:
                self.operator.restart(node, lambda node=node: edit(node))
            else:
                edit(node)

    def set(self, nodes, settings):
        self.amend(nodes, lambda node: node.set(settings))

    def make(self, moves):
        for move in moves:
            self.play.perform(move, asks_the_checklist=False)

    def run_the_command(self):
        stage = self.stage
        tools = stage.root / "tools" / "bin"
        if not tools.exists():
            install_tools(tools.parent, stage.release)
        environment = jvm_environment(stage.release, stage.brokers[0])
        environment["PATH"] = (
            f"{PROGRAM.parent}:{tools}:{stage.release.home}/bin:{environment['PATH']}"
        )
        environment |= {"ZOOKEEPER": ZOOKEEPER, "BROKER": stage.live(stage.brokers)[0].address}
        command = ["bash", "-c", self.finding["command"]]
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise Unfollowable(f"{command[2]} fails: {result.stdout} {result.stderr}")

    def edit_the_identity(self, words):
        self.amend([self.node], lambda _: self.run_the_command())

    def remove_the_oddity(self, words):
        self.run_the_command()
        self.operator.witness.give_up_the_oddities()

    def leave_it_out(self, words):
        """An odd znode has nothing else in it."""
        rest = acls() if words[1] == "entry" else config({})
        _, connect, _, path = shlex.split(self.finding["command"])
        self.stage.host("zk-put", connect.removeprefix(ZOOKEEPER) + path, rest)

    def format_again(self, words=None):
        stage = self.stage
        ran = stage.live(stage.controllers)
        stage.shut_down(*ran)
        stage.leader = None
        for node in stage.controllers:
            stage.wipe(node)
        if ran:
            self.operator.found_the_quorum()
        else:
            stage.plan_controllers()
            self.operator.format_the_quorum()

    def use_the_clusters_id(self, words):
        self.operator.cluster_id = CLUSTER_ID
        self.use_the_chroot(words)

    def use_the_chroot(self, words):
        wanted = self.stage.zookeeper_connect
        astray = [
            n for n in self.stage.nodes if n.settings.get("zookeeper.connect", wanted) != wanted
        ]
        self.set(astray, {"zookeeper.connect": wanted})

    def add_the_setting(self, words):
        key = re.search(r"without (\S+)", self.finding["message"])[1]
        self.set([self.node], {key: self.node.quorum_settings()[key]})

    def remove_the_setting(self, words):
        named = [key for key in self.node.settings if key in self.finding["message"]]
        self.set([self.node], {min(named, key=self.finding["message"].index): None})

    def stay_or_format_again(self, words):
        if self.stage.is_copied or "format all its controllers again" not in self.finding["remedy"]:
            raise Abandoned
        self.format_again()

    def put_the_flag_back(self, words):
        unflagged = [node for node in self.stage.controllers if mode_of(node) == "final"]
        self.set(unflagged, {FLAG: "true", "zookeeper.connect": self.stage.zookeeper_connect})

    def raise_the_protocol(self, words):
        stage = self.stage
        stage.protocol = "{}.{}".format(*stage.release.line)
        self.set(stage.in_mode("plain", "flagged"), {PROTOCOL: stage.protocol})

    def upgrade(self, words):
        if self.stage.release != K39:
            self.stage.change_release(K39)
        self.raise_the_protocol(words)

    def match_the_quorum(self, words):
        self.stage.protocol = re.search(r"metadata.version is (\S+),", self.finding["message"])[1]
        self.set([self.node], {PROTOCOL: self.stage.protocol})

    def map_the_listener(self, words):
        self.set(
            [self.node], {LISTENER_MAP: self.node.settings[LISTENER_MAP] + ",CONTROLLER:PLAINTEXT"}
        )

    def swap_the_authorizer(self, words):
        name = KRAFT_AUTHORIZER if self.node.roles else ZOOKEEPER_AUTHORIZER
        self.set([self.node], {AUTHORIZER: name})

    def set_on_the_controllers(self, words):
        self.set(self.stage.controllers, {words[1]: words[2]})

    def share_the_secret(self, words):
        self.set(self.stage.controllers, {words[1]: SECRETS[words[1]]})

    def complete_the_copy(self, words):
        """If it is a broker's own start that was refused, that start is then made again."""
        stage, node = self.stage, self.asked
        if node:
            configure(node, "flagged")
            self.operator.start(node)
            self.operator.rest()
        self.make(into_dual_write(stage.layout.broker_ids))
        if node:
            stage.shut_down(node)
            self.operator.rest()
            configure(node, "kraft")

    def move_to_kraft(self, words):
        ids = self.stage.layout.broker_ids
        self.make([*into_dual_write(ids), *roll("kraft", ids)])

    def delete_the_znodes(self, words):
        if self.stage.controllers and self.play.checklist == "rollback":
            return self.make([*roll("back", self.stage.layout.broker_ids), Move("drop")])
        for path in ("/controller", "/migration"):
            self.stage.delete(path)
        return self.operator.rest()

    def begin_afresh(self, words):
        stage = self.stage
        if "delete /migration" in self.finding["remedy"]:
            stage.delete("/migration")
        if stage.controllers:
            return self.format_again()
        for home in stage.root.glob("controller*"):
            shutil.rmtree(home)

    def raise_the_epoch(self, words):
        """It is done as the controllers are stopped, so the moves up to there come first."""
        self.make(roll("back", self.stage.layout.broker_ids))
        self.operator.drop_the_quorum(least_epoch=words[1])

    def reassign(self, words):
        self.operator.witness.admin("reassign", "odd", "1,2")

    def move_the_log_out(self, words):
        self.amend([self.node], lambda _: shutil.rmtree(self.finding["subject"]))


# A finding's command of one of these kinds is run. A remedy's text may only mention such a tool.
COMMANDS = (
    (r"kafka-preflight meta (init|convert)", Reading.edit_the_identity),
    (r"zookeeper-shell.sh \S+ deleteall |kafka-(acls|configs).sh ", Reading.remove_the_oddity),
)
# Otherwise the first that fits the remedy, or the command after it, is followed, whatever its case.
PHRASES = (
    (r"with that (entry|key) corrected or left out", Reading.leave_it_out),
    (r"stay in KRaft mode", Reading.stay_or_format_again),
    (r"use the cluster's id", Reading.use_the_clusters_id),
    (r"chroot", Reading.use_the_chroot),
    (r"add the setting", Reading.add_the_setting),
    (r"remove the setting", Reading.remove_the_setting),
    (rf"set {FLAG}=true and the brokers' zookeeper.connect", Reading.put_the_flag_back),
    (rf"Set {FLAG}=true on every controller", Reading.put_the_flag_back),
    (r"upgrade to Kafka 3.9", Reading.upgrade),
    (rf"raise {PROTOCOL}", Reading.raise_the_protocol),
    (rf"set {PROTOCOL} to the quorum's", Reading.match_the_quorum),
    (rf"add the controller listener to {LISTENER_MAP}", Reading.map_the_listener),
    (rf"use {ZOOKEEPER_AUTHORIZER} in ZooKeeper mode", Reading.swap_the_authorizer),
    (r"set (\S+?)=(\S+) on the controllers", Reading.set_on_the_controllers),
    (rf"({'|'.join(SECRETS)})", Reading.share_the_secret),
    (r"in migration mode until|ask the migrate gate for the next step", Reading.complete_the_copy),
    (r"move that broker to KRaft mode first", Reading.move_to_kraft),
    (r"set /controller_epoch to (\d+)", Reading.raise_the_epoch),
    (r"delete /controller and /migration", Reading.delete_the_znodes),
    (r"start from blank controllers", Reading.begin_afresh),
    (r"reassign its replicas", Reading.reassign),
    (rf"move {METADATA} out", Reading.move_the_log_out),
)


def follow(play, asked, finding):
    reading = Reading(play, asked, finding)
    for table, text in (
        (COMMANDS, finding["command"]),
        (PHRASES, f"{finding['remedy']} {finding['command']}"),
    ):
        for pattern, step in table:
            if words := re.search(pattern, text, re.IGNORECASE):
                return step(reading, words)
    raise Unfollowable(f"{finding['rule']}: {finding['remedy']}")
