"""Controllers that come and go, and one broker whose topics and records must outlive them."""

import atexit
import contextlib
import re
import shutil
import time

from ..client import ask as kafka
from ..client import wait_until
from ..cluster import GatedCluster, take_facts
from ..gate import ask, ask_node
from ..histories import wire
from ..histories.host import Host
from ..histories.plan import Layout
from ..histories.stage import Stage, new_id
from ..nodes import CLUSTER_ID, CONTROLLER_ID, KafkaNode
from ..retirement.printed import steps_ahead, try_printed
from ..servers import run_tool
from ..upgrades.wrapped import run_wrapped
from ..world import TOPIC_SETTINGS
from .describe import describe

RECORDS = 20
JOINING = "--no-initial-controllers"
AUTO_JOIN = "controller.quorum.auto.join.enable"
# No election is wanted but those that a test brings about, however busy the machine is.
TIMERS = {
    "broker.session.timeout.ms": 9000,
    "controller.quorum.election.timeout.ms": 1000,
    "controller.quorum.election.backoff.max.ms": 500,
    "controller.quorum.fetch.timeout.ms": 4000,
    "initial.broker.registration.timeout.ms": 180000,
    "log.cleaner.enable": "false",
}
NOT_YET_HEARD = "because not all of the voters support it"


def await_the_voters_reports(printed_by_the_gate):
    assert "run it again in half a minute" in printed_by_the_gate
    time.sleep(30)


def directory_id(node):
    return re.search(r"directory\.id=(\S+)", node.meta().read_text())[1]


def refusals(answer):
    assert answer.status in (0, 1), answer
    return set(answer.rules())


def shown(question, answer):
    """For the output of a test that fails."""
    print(f"{question}: {answer}", *steps_ahead(answer), sep="\n  ")
    return answer


class Site(Stage):
    """Servers share one JVM, but for those in `apart`: they may exit, or be asked `ready`."""

    def __init__(self, root, layout, host):
        super().__init__(root, layout, host)
        self.apart = set()
        self.written = []
        self.dead = []
        self.initial_voters = None

    def found(self, settings=None, late=0):
        """The last `late` controllers are formatted, but not started."""
        self.add_controllers(self.layout.voters)
        self.broker = self.add_broker().as_kraft_broker()
        for node in self.nodes:
            node.set(TIMERS)
            if self.layout.dynamic:
                node.with_dynamic_quorum()
        self.initial_voters = ",".join(
            f"{each.id}@{each.quorum_address}:{new_id()}" for each in self.controllers
        )
        founding = ("--initial-controllers", self.initial_voters) * self.layout.dynamic
        for node in self.controllers:
            self.run_storage_tool(node.set(settings or {}), *founding)
        self.run_storage_tool(self.broker)
        self.start(*self.controllers[: self.layout.voters - late])
        self.start(self.broker)
        self.write()

    def new_controller(self, number):
        """Configured to join, on a blank disk."""
        node = KafkaNode(self, f"controller{number - CONTROLLER_ID}", number)
        node.as_controller().with_dynamic_quorum().set(TIMERS).write_config()
        node.dirs[0].mkdir()
        self.controllers.append(node)
        return node

    def add_by_hand(self, number):
        node = self.new_controller(number)
        self.run_storage_tool(node, JOINING)
        self.start(node)
        self.await_catching_up(node)
        assert self.add_voter(node).returncode == 0
        return node

    def runs(self, node):
        return node.id in self.up or node.name in self.running

    def start(self, *nodes):
        servers = [self.launch(node) for node in nodes if node in self.apart]
        self.bring_up(*(node for node in nodes if node not in self.apart))
        for server in servers:
            server.wait_for(seconds=120)

    def stop(self, *nodes):
        super().stop(*(node for node in nodes if node.name in self.running))
        self.shut_down(*self.live(nodes), controlled=False)

    def restart(self, node):
        self.stop(node)
        self.start(node)
        self.await_catching_up(node)

    def move(self, release):
        self.stop(self.broker)
        self.stop(*self.controllers)
        self.release = release
        self.host.use(release)
        for node in self.nodes:
            node.release = release
        self.start(*self.nodes)
        self.write()

    def lose(self, node):
        """The machine is gone, and gives no more facts."""
        self.stop(node)
        self.controllers.remove(node)
        self.dead.append(node)

    def evidence(self):
        return [take_facts(self), *(word for each in self.dead for word in ("--absent", each.id))]

    def blank(self, node):
        self.stop(node)
        self.wipe(node)
        node.dirs[0].mkdir()

    def look_at_the_quorum(self):
        return next(filter(None, map(describe, filter(self.runs, self.controllers))), None)

    def quorum(self):
        return wait_until(self.look_at_the_quorum, "a leader")

    def leading(self):
        return self.node(self.quorum().leader)

    def followers(self):
        quorum = self.quorum()
        numbers = sorted({voter.id for voter in quorum.voters} - {quorum.leader})
        return [node for node in self.controllers if node.id in numbers]

    def seats(self):
        return {voter.id: voter.directory for voter in self.quorum().voters}

    def await_catching_up(self, *nodes):
        committed = self.quorum().committed

        def have_it():
            quorum = self.quorum()
            members = (*quorum.voters, *quorum.observers)
            return {node.id for node in nodes} <= {
                each.id for each in members if each.end_offset >= committed
            }

        wait_until(have_it, "the followers")

    def stays_leaderless(self, seconds=10):
        wait_until(lambda: not self.look_at_the_quorum(), "the outage")
        with contextlib.suppress(TimeoutError):
            wait_until(self.look_at_the_quorum, "a leader", seconds)
            return False
        return True

    def write(self):
        """A topic, which the quorum must commit, and records in it."""
        topic = f"topic-{len(self.written)}"

        def created():
            return topic in wire.metadata(self.broker)[1] or kafka(
                "create", self.broker.address, topic, self.broker.id, *TOPIC_SETTINGS
            )

        wait_until(created, topic)
        kafka("produce", self.broker.address, topic, 0, 0, RECORDS)
        self.written.append(topic)

    def assert_nothing_is_lost(self):
        """The broker forgets its copy of the metadata, so that it tells what the quorum has."""
        self.write()
        self.stop(self.broker)
        shutil.rmtree(self.broker.metadata_log)
        self.start(self.broker)
        counts = {t: int(kafka("read", self.broker.address, t, 0)) for t in self.written}
        assert counts == dict.fromkeys(self.written, RECORDS), counts

    def gate(self, node, gate, *options):
        answer = ask_node(node, gate, "--peer", *self.evidence(), *options)
        return shown(f"{gate} of {node.name}", answer)

    go = GatedCluster.go

    def checklist(self, gate, *options):
        return shown(f"cluster {gate}", ask("cluster", gate, *self.evidence(), *options))

    def format_behind_the_gate(self, node, *flags):
        """The tool runs whatever the answer."""
        gate = f"format --peer {take_facts(self)}"
        command = ("kafka-storage", "format", "-c", node.config, "-t", CLUSTER_ID, *flags)
        answer, status, printed = run_wrapped(node, gate, *command)
        assert status == 0, printed
        return shown(f"format of {node.name} with {flags}", answer)

    def features(self, *words):
        """The gate's answer, and the tool's status and output. It runs whatever the answer."""
        gate = f"finalize --peer {take_facts(self)}"
        server = ("--bootstrap-server", self.broker.address)
        answer, *outcome = run_wrapped(self.leading(), gate, "kafka-features", *server, *words)
        return shown(f"finalize with {words}", answer), *outcome

    def try_as_printed(self, node, command):
        print(f"{node.name}$ {command}")
        voter = next(
            each
            for each in (*self.followers(), self.leading())
            if each is not node and self.runs(each)
        )
        servers = {"BROKER": self.broker.address, "CONTROLLER": voter.quorum_address}
        return try_printed(node, command, **servers)

    def run_as_printed(self, node, command):
        result = self.try_as_printed(node, command)
        if NOT_YET_HEARD in result.stdout:
            await_the_voters_reports(result.stdout)
            result = self.try_as_printed(node, command)
        assert result.returncode == 0, result.stdout

    def quorum_tool(self, *words):
        server = ("--bootstrap-controller", self.leading().quorum_address)
        return run_tool(self.broker, "kafka-metadata-quorum", *server, *words)

    def add_voter(self, node):
        return self.quorum_tool("--command-config", node.config, "add-controller")

    def remove_voter(self, node):
        seat = ("--controller-id", node.id, f"--controller-directory-id={directory_id(node)}")
        return self.quorum_tool("remove-controller", *seat)


# A warm JVM founds the next cluster of its release in a fraction of the time.
HOST = Host()
atexit.register(HOST.close)


@contextlib.contextmanager
def founded(root, release, dynamic=True, voters=3, **manner):
    with Site(root, Layout(release, voters, dynamic), HOST) as site:
        site.found(**manner)
        yield site
