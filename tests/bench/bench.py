"""Speed and memory, each as a ratio to a baseline measured in the same run."""

import sys
import tempfile
from pathlib import Path

import cluster
import gates
import logs
import zookeeper

BENCHMARKS = {
    "small-node": gates.small_node,
    "large-node": gates.large_node,
    "cold-node": gates.cold_node,
    "verify": logs.verify,
    "damaged": logs.damaged,
    "replay": logs.replay,
    "zookeeper": zookeeper.large_database,
    "cluster": cluster.checklist,
    "batches": cluster.batches,
}


def main(names):
    met = True
    for name in names or BENCHMARKS:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory(dir="/var/tmp", prefix="kafka-bench-") as scratch:
            for figure in BENCHMARKS[name](Path(scratch)):
                print(figure, flush=True)
                met &= figure.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
