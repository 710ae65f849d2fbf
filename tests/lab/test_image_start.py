"""The Apache image's own set-up class, and the start after it, against --from-env."""

import json
import os
import shutil
import subprocess

import pytest
from kafkalab.containers import ask_entry_point, variables
from kafkalab.gate import PROGRAM, run
from kafkalab.images import Image
from kafkalab.nodes import CLUSTER_ID, FLAG
from kafkalab.releases import K39, K44
from kafkalab.servers import ServerFailed, jvm_environment
from kafkalab.world import World

DEFAULT_ID = "5L6g3nShT-eMCtK--X86sw"


def settings_of(*arguments, env=None):
    result = run("inspect", "-o", "json", *arguments, env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["config"]["values"]


class Container:
    """The image's three config folders under one root, and the steps of its launch script."""

    def __init__(self, node):
        self.node = node
        self.root = node.world.root / "image"
        self.default, self.mounted, self.final = (
            self.root / folder / "server.properties"
            for folder in ("etc/kafka/docker", "mnt/shared/config", "opt/kafka/config")
        )
        for file in (self.default, self.mounted, self.final):
            file.parent.mkdir(parents=True)
        self.default.write_text(node.write_config().read_text())

    def set_up(self, env):
        """What the set-up prints, if that ends the container."""
        release = self.node.release
        flags = jvm_environment(release, self.node)["KAFKA_JVM_PERFORMANCE_OPTS"].split()
        result = subprocess.run(
            [
                *("java", *flags, "-cp", f"{release.home}/libs/*"),
                *("kafka.docker.KafkaDockerWrapper", "setup"),
                *("-D", self.default.parent, "-M", self.mounted.parent, "-F", self.final.parent),
            ],
            env={"PATH": os.environ["PATH"], "CLUSTER_ID": DEFAULT_ID, **env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        goes_on = result.returncode == 0 or "already formatted" in result.stdout.lower()
        return None if goes_on else result.stdout

    def start(self):
        """The server's log, if it fails on the config that the set-up wrote."""
        self.node.edit_text = lambda _: self.final.read_text()
        server = self.node.world.launch(self.node)
        try:
            server.wait_for()
        except ServerFailed:
            self.node.world.kill(self.node)
            return server.log()
        self.node.world.stop(self.node)
        return None

    def run(self, env, *options):
        """The gate's answer beforehand, and why the container ends, if it does."""
        version = ("--kafka-version", self.node.release)
        answer = ask_entry_point(self.root, "apache", env, *version, *options)
        foreseen = settings_of("--from-env", "--sysroot", self.root, *version, env=env)
        complaint = self.set_up(env)
        assert foreseen == settings_of("-c", self.final, *version)
        return answer, complaint or self.start()


@pytest.mark.parametrize("release", [K39, K44], ids=str)
def test_the_life_of_a_container(release, tmp_path):
    with World(tmp_path, release) as world:
        node = world.add_broker(dirs=2).as_combined()
        for directory in node.dirs:
            directory.mkdir(parents=True)
        container = Container(node)
        named = {"CLUSTER_ID": CLUSTER_ID, "KAFKA_HEAP_OPTS": "-Xmx512M"}
        env = named | variables(node.settings)

        # Both blank, and only variables, which are read as lines of a file.
        odd = {"KAFKA_NODE_ID": r"  \u0031", "KAFKA_JMX_PORT": "9999\nmin.insync.replicas=1"}
        answer, failure = container.run(env | odd, "--new-cluster")
        assert (failure, answer.status) == (None, 0), answer
        assert all(CLUSTER_ID in node.meta(n).read_text() for n in (0, 1))

        # Both formatted, and a variable that corrects a mounted file.
        container.mounted.write_text(container.default.read_text() + "node.id=7")
        answer, failure = container.run(named | {"KAFKA_NODE_ID": "1"})
        assert (failure, answer.status) == (None, 0), answer

        # From here on the mounted file is blank, so without variables the default one counts.
        container.mounted.write_text(" \n")
        answer, failure = container.run({})
        assert "Invalid cluster.id" in failure
        assert answer.rules() == ["meta.cluster-id-mismatch"]

        answer, failure = container.run(named | variables(node.with_dynamic_quorum().settings))
        assert "controller.quorum.voters" in failure
        assert "meta.format-flags" in answer.rules()

        shutil.rmtree(node.dirs[1])
        node.dirs[1].mkdir()
        answer, failure = container.run(named, "-g", "--phase", "kraft")
        assert not node.meta(1).exists()
        assert "No `meta.properties` found" in failure
        assert answer.status == 1
        assert str(node.dirs[1]) in json.dumps(answer.findings("refuse"))


def test_an_init_container_stops_confluents_start_that_would_finalize(tmp_path):
    """No variable names the log dir, and the init container holds nothing of the broker's image."""
    root = tmp_path / "root"
    with Image("migrated").unpack(tmp_path, K39) as world:
        controller = world.controllers[0].set({"log.dirs": None})
        shutil.copytree(controller.dirs[0], root / "var/lib/kafka/data")
    shutil.copy(PROGRAM, root / "kafka-preflight")
    subprocess.run(["chown", "-R", "1000:1000", root / "var"], check=True)

    def inside(*options):
        chroot = (shutil.which("chroot"), "--userspec=1000:1000", root, "/kafka-preflight")
        question = ("start", "--boot", "--from-env", "--kafka-version=3.9", *options)
        env = variables(controller.settings) | {"CLUSTER_ID": CLUSTER_ID}
        result = subprocess.run(
            [*chroot, *question], env=env, capture_output=True, text=True, check=False
        )
        return result.returncode, result.stdout + result.stderr

    status, printed = inside("--image=confluent")
    assert (status, "start is safe" in printed) == (0, True), printed
    controller.set({FLAG: None, "zookeeper.connect": None})
    status, printed = inside("--image=confluent")
    assert (status, "finaliz" in printed) == (1, True), printed
    status, printed = inside()
    assert (status, "--image" in printed, "is safe" in printed) == (0, True, False), printed
