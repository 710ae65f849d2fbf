"""The manual's commands for pods and containers, with no engine around them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from kafkalab import volumes
from kafkalab.containers import ENTRY_POINTS, variables
from kafkalab.gate import PROGRAM
from kafkalab.images import Image
from kafkalab.manual import snippet
from kafkalab.nodes import CLUSTER_ID
from kafkalab.releases import K39
from kafkalab.upgrades.wrapped import HELD_BACK
from kafkalab.volumes import sh

# As Strimzi's operator and its kafka_run.sh make it. This kubectl runs what follows `--` as its user.
STRIMZI_POD = """
mount "$DEVICE" /var/lib
mount -t tmpfs -o size=5m tmpfs /tmp
cp server.properties /tmp/strimzi.properties
kubectl() {
  while [ "$1" != -- ]; do shift; done
  setpriv --reuid=1001 --regid=0 --clear-groups "$@"
}
"""


def test_the_entry_point_runs_only_where_its_format_does_no_harm(tmp_path):
    node = Image("migrated", 2).unpack(tmp_path, K39).brokers[0]
    entry_point = tmp_path / ENTRY_POINTS["apache"]
    entry_point.parent.mkdir(parents=True)
    entry_point.write_text("#!/bin/sh\necho entered\n")
    entry_point.chmod(0o755)
    command = snippet("sh", "/etc/kafka/docker/run").replace(" /etc/", f" {tmp_path}/etc/")
    env = variables(node.settings) | {"CLUSTER_ID": CLUSTER_ID, "PATH": str(PROGRAM.parent)}

    def entered(before=""):
        result = subprocess.run(
            before + command, shell=True, env=env, capture_output=True, text=True, check=False
        )
        assert result.stdout == ("entered\n" if result.returncode == 0 else ""), result
        return result.returncode, result.stderr.splitlines()[-1].split(":")[0]

    assert entered() == (0, "go")
    start_too = "kafka-preflight start --boot --from-env --image apache -- "
    assert entered(start_too) == (0, "go")
    shutil.rmtree(node.partition())
    assert entered(start_too) == (HELD_BACK, "refuse")
    for directory in reversed(node.dirs):
        shutil.rmtree(directory)
        directory.mkdir()
        assert entered() == (HELD_BACK, "refuse")


@pytest.mark.parametrize("names", [["data"], ["data-0", "data-1"]], ids=["single", "jbod"])
def test_the_strimzi_snippet_leaves_tmp_and_the_log_dirs_alone(tmp_path, names):
    with Image("migrated", len(names)).unpack(tmp_path, K39) as world:
        node, var_lib = world.brokers[0], tmp_path / "var-lib"
        device = volumes.volume(world, var_lib)
        log_dirs = [Path("kafka", name, f"kafka-log{node.id}") for name in names]
        for old, new in zip(node.dirs, log_dirs, strict=True):
            shutil.copytree(old, var_lib / new)
        sh("chown", "-R", "1001:0", var_lib / "kafka")
        node.use_dirs(*("/var/lib" / each for each in log_dirs)).write_config()
        shutil.copy(PROGRAM, node.home / "kafka-preflight")
        before = set(var_lib.rglob("*"))

        script = STRIMZI_POD + snippet("sh", "strimzi.properties") + "du -sk /tmp"
        result = subprocess.run(
            ["unshare", "--mount", "sh", "-ec", script],
            cwd=node.home,
            env={"PATH": os.environ["PATH"], "DEVICE": device},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (result.returncode, "go: rollback is safe" in result.stdout) == (0, True), result
        assert int(result.stdout.split()[-2]) < 64, "KiB in /tmp"
        assert set(var_lib.rglob("*")) - before == {
            var_lib / "kafka" / names[0] / "kafka-preflight"
        }
