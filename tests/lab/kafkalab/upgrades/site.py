"""A cluster that changes its release or its features. The gate is asked; Kafka tries regardless."""

import contextlib
import copy
import re
import shlex
import shutil
import subprocess
import time

from ..client import wait_until
from ..cluster import take_facts
from ..gate import ask, ask_node
from ..outcomes import excerpt
from ..servers import ServerFailed, run_tool
from ..world import World
from .steps import Step
from .workload import Workload, internal_topics
from .wrapped import run_wrapped

SNAPSHOT_BYTES = "metadata.log.max.record.bytes.between.snapshots"


def line_of(release):
    return "{}.{}".format(*release.line)


class Site(World):
    def __init__(self, root, release):
        super().__init__(root, release)
        self.node = self.subject = self.add_broker().as_combined().set(internal_topics(1))
        self.workload = Workload(self.node)
        self.steps = []

    def found(self, *format_flags):
        if self.zookeeper:
            self.start(self.zookeeper)
        else:
            for node in self.nodes:
                self.format(node, *format_flags)
        self.start(*self.nodes)
        self.workload.begin()

    def use_zookeeper(self):
        self.add_zookeeper()
        self.node.as_zookeeper_broker()

    def halt(self, node=None):
        if (node or self.node).name in self.running:
            self.stop(node or self.node)

    def resume(self):
        self.start(self.node)

    def harm(self):
        return self.workload.harm()

    def record(self, name, answers, harm, log, refuses=None, **warnings):
        """Kafka must do as declared at once. The gate is judged at the end, so that a chain goes on."""
        step = Step(f"{len(self.steps) + 1}. {name}", answers, harm, log, refuses, **warnings)
        self.steps.append(step)
        print(step)
        assert bool(harm) == bool(refuses), f"Kafka surprises: {step}"
        return step

    def move(self, release, node=None, **expected):
        """After harm the node is left stopped, with the files and the release that it had."""
        node = node or self.node
        installed, answers = node.release, {}
        if node.name in self.running:
            answers["upgrade, running"] = ask_node(node, "upgrade", "--to", release)
            self.stop(node)
        answers["upgrade, stopped"] = ask_node(node, "upgrade", "--to", release.home)
        node.release = release
        answers["start"] = ask_node(node, "start", "--deep")
        before = self.root / f"before-step-{len(self.steps) + 1}"
        subprocess.run(["cp", "--archive", node.home, before], check=True)
        written = copy.deepcopy((self.workload.values, self.workload.offsets))
        harm, log = self._try_start(node)
        if harm:
            self.kill(node)
            shutil.rmtree(node.home)
            subprocess.run(["cp", "--archive", before, node.home], check=True)
            node.release = installed
            self.workload.values, self.workload.offsets = written
        name = f"{node.name} from {installed} to {release}"
        return self.record(name, answers, harm, log, **expected)

    def _try_start(self, node):
        server = self.launch(node)
        try:
            server.wait_for()
            harm = self.harm()
        except ServerFailed as failure:
            harm = str(failure)
            # The cause may follow the first words of giving up.
            with contextlib.suppress(subprocess.TimeoutExpired):
                server.process.wait(timeout=2)
        return harm and " | ".join([harm, *excerpt(server.log())]), server.log()

    def features(self, *words, answers=None, **expected):
        """Runs `kafka-features WORDS`."""
        self.resume()
        before = self.workload.levels()
        answer, status, printed = run_wrapped(
            self.node, "finalize", "kafka-features", *self._bootstrap, *words
        )
        if status == 0:
            wait_until(lambda: self.workload.levels() != before, "the new levels")
        harm = " ".join(printed.split()) if status else self.harm()
        answers = {**(answers or {}), "finalize -- kafka-features": answer}
        name = f"{' '.join(words)} on {self.node.release}"
        return self.record(name, answers, harm, printed, **expected)

    def finalize(self, version=None, **expected):
        self.resume()
        version = version or line_of(self.node.release)
        option = ("--release-version", version)
        answers = {"finalize": ask_node(self.node, "finalize", *option)}
        if all(node.name in self.running for node in self.nodes):
            answers["cluster finalize"] = ask("cluster", "finalize", *option, take_facts(self))
        # Before 4.0 the tool has no such option, and no other feature to raise.
        words = option if self.node.release.line >= (4, 0) else ("--metadata", version)
        return self.features("upgrade", *words, answers=answers, **expected)

    def run_the_remedys_command(self, refused):
        command = refused.answers["start"].finding(refused.refuses)["command"]
        tool, option, server, *words = shlex.split(command)
        assert (tool, option, server) == ("kafka-features.sh", "--bootstrap-server", "$BROKER")
        self.features(*words)

    def can_lower_to(self, version):
        words = ("downgrade", "--metadata", version, "--dry-run")
        return run_tool(self.node, "kafka-features", *self._bootstrap, *words).returncode == 0

    @property
    def _bootstrap(self):
        return ("--bootstrap-server", self.node.address)

    def await_snapshot(self):
        """By default the next one is an hour away."""

        def newest():
            return max(
                (each.name for each in self.node.metadata_log.glob("*.checkpoint")), default=""
            )

        self.halt()
        self.start(self.node.set({SNAPSHOT_BYTES: 1}))
        known = newest()
        wait_until(lambda: newest() > known, "a snapshot")
        self.halt()
        self.node.set({SNAPSHOT_BYTES: None})

    def run_with_the_remedys_settings(self, refused, release):
        """Until the gate says go to that release. Kafka applies retention only once a minute."""
        remedy = refused.answers["start"].finding(refused.refuses)["remedy"]
        usual, settings = self.node.settings, dict(re.findall(r"([\w.]+)=(\d+)", remedy))
        assert settings, remedy

        def cleared():
            time.sleep(1)
            return ask_node(self.node, "upgrade", "--to", release).status == 0

        self.halt()
        self.start(self.node.set(settings))
        wait_until(cleared, remedy, 150)
        self.node.settings = usual


@contextlib.contextmanager
def judged(site):
    """Fails at the end if the gate disagreed with Kafka at any step."""
    with site:
        yield site
    disagreements = [each for step in site.steps for each in step.disagreements()]
    assert site.steps
    assert not disagreements, "\n\n".join(disagreements)
