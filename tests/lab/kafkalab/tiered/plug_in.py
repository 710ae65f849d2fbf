"""LocalTieredStorage, which Kafka ships in the test jar of kafka-storage."""

import subprocess

from ..releases import K37, K39, K43

TIERED_RELEASES = (K37, K39, K43)
CLASS = "org.apache.kafka.server.log.remote.storage.LocalTieredStorage"


def jar_of(release):
    return release.home / "tiered" / f"kafka-storage-{release}-test.jar"


def install(release):
    if jar_of(release).exists():
        return
    command = [
        *("mvn", "-q", "-B", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"),
        f"-Dartifact=org.apache.kafka:kafka-storage:{release}:jar:test",
        f"-DoutputDirectory={jar_of(release).parent}",
    ]
    subprocess.run(command, cwd=release.home, check=True)
