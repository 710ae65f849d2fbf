"""Real Kafka and ZooKeeper releases, fetched with Maven and laid out like an installation."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("KAFKA_PREFLIGHT_LAB_CACHE", "/var/cache/kafka-preflight-lab"))
TABLED = Path(__file__).resolve().parents[3] / "lib" / "releases" / "tables" / "releases.txt"

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId>
      <version>{version}</version>
      <exclusions>
        <exclusion>
          <groupId>org.apache.kafka</groupId><artifactId>connect-runtime</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    {extra}
  </dependencies>
</project>
"""

# The 4.x distribution ships this binding, but no 4.x artifact depends on it.
LOG4J2_BINDING = """<dependency>
  <groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId>
  <version>2.25.5</version>
</dependency>"""

# A server needs some libraries that ZooKeeper's artifact leaves to its distribution.
ZOOKEEPER_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId><artifactId>zookeeper</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.zookeeper</groupId><artifactId>zookeeper</artifactId>
      <version>{version}</version>
      <exclusions>
        <exclusion><groupId>ch.qos.logback</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.slf4j</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>log4j</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-reload4j</artifactId><version>1.7.36</version>
    </dependency>
    <dependency>
      <groupId>io.dropwizard.metrics</groupId><artifactId>metrics-core</artifactId>
      <version>4.1.12.1</version>
    </dependency>
    <dependency>
      <groupId>org.xerial.snappy</groupId><artifactId>snappy-java</artifactId>
      <version>1.1.10.5</version>
    </dependency>
  </dependencies>
</project>
"""

LAUNCHER = """#!/bin/sh
home=$(dirname "$0")/..
exec java ${{KAFKA_HEAP_OPTS:--Xmx512M}} $KAFKA_JVM_PERFORMANCE_OPTS \\
  -Dlog4j.configuration="file:$home/config/{logging}-log4j.properties" \\
  -Dlog4j2.configurationFile="$home/config/{logging}-log4j2.properties" \\
  $KAFKA_OPTS -cp "{libs}/*" {main} "$@"
"""

LOG4J = """log4j.rootLogger={level}, out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=[%d] %p %m (%c)%n
"""

LOG4J2 = """rootLogger.level={level}
rootLogger.appenderRef.out.ref=out
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=[%d] %p %m (%c)%n
"""


@dataclass(frozen=True)
class Release:
    version: str

    def __str__(self):
        return self.version

    @property
    def line(self):
        return tuple(int(part) for part in self.version.split(".")[:2])

    @property
    def home(self):
        return CACHE / f"kafka-{self.version}"

    @property
    def class_archive(self):
        return self.home / "classes.jsa"

    def script(self, name):
        return self.home / "bin" / f"{name}.sh"

    def main_classes(self):
        tools = "org.apache.kafka.tools"
        return {
            "kafka-server-start": "kafka.Kafka",
            "kafka-storage": "kafka.tools.StorageTool",
            "kafka-dump-log": f"{tools if self.line >= (4, 4) else 'kafka.tools'}.DumpLogSegments",
            "kafka-topics": f"{tools if self.line >= (3, 7) else 'kafka.admin'}.TopicCommand",
            "kafka-features": f"{tools if self.line >= (3, 6) else 'kafka.admin'}.FeatureCommand",
            "kafka-cluster": f"{tools if self.line >= (3, 5) else 'kafka.tools'}.ClusterTool",
            "kafka-console-share-consumer": f"{tools}.consumer.ConsoleShareConsumer",
            "kafka-leader-election": f"{tools}.LeaderElectionCommand",
            "kafka-metadata-quorum": f"{tools}.MetadataQuorumCommand",
            "zookeeper-server-start": "org.apache.zookeeper.server.quorum.QuorumPeerMain",
        }

    def pom(self):
        return POM.format(version=self.version, extra=LOG4J2_BINDING if self.line >= (4, 0) else "")

    def install(self):
        if not (self.home / "libs").is_dir():
            self._fetch_jars()
        for folder in ("bin", "config"):
            (self.home / folder).mkdir(exist_ok=True)
        for logging, level in (("server", "INFO"), ("tools", "WARN")):
            config = self.home / "config"
            (config / f"{logging}-log4j.properties").write_text(LOG4J.format(level=level))
            (config / f"{logging}-log4j2.properties").write_text(LOG4J2.format(level=level))
        for name, main in self.main_classes().items():
            logging = "server" if name.endswith("server-start") else "tools"
            text = LAUNCHER.format(main=main, logging=logging, libs=self.home / "libs")
            self.script(name).write_text(text)
            self.script(name).chmod(0o755)

    def _fetch_jars(self):
        self.home.mkdir(parents=True, exist_ok=True)
        partial = self.home / "libs.partial"
        shutil.rmtree(partial, ignore_errors=True)
        (self.home / "pom.xml").write_text(self.pom())
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        command = ["mvn", "-q", "-B", goal, f"-DoutputDirectory={partial}"]
        subprocess.run(command, cwd=self.home, check=True)
        partial.rename(self.home / "libs")


class ZooKeeperRelease(Release):
    """ZooKeeper alone, behind the same start script."""

    @property
    def home(self):
        return CACHE / f"zookeeper-{self.version}"

    def main_classes(self):
        name = "zookeeper-server-start"
        return {name: super().main_classes()[name]}

    def pom(self):
        return ZOOKEEPER_POM.format(version=self.version)


# Not 2.8.2: its KRaft preview cannot decode its own broker registrations, so it never restarts.
K28, K36, K39, K44 = (Release(v) for v in ("2.8.1", "3.6.2", "3.9.2", "4.4.0"))
RELEASES = (K28, K36, K39, K44)
ZOOKEEPER_HOST = K39
ZK34, ZK35, ZK38, ZK39 = "3.4.14", "3.5.9", "3.8.4", "3.9.4"
ZOOKEEPERS_ALONE = (ZooKeeperRelease(ZK34), ZooKeeperRelease(ZK39))
# Where each ZooKeeper release is installed.
ZOOKEEPERS = {ZK35: K28, ZK38: K39, **{each.version: each for each in ZOOKEEPERS_ALONE}}
# For the histories and upgrades: the first release that turns ELR on by default.
K41 = Release("4.1.1")
# For the upgrades: each release that the program has tables for.
EVERY_RELEASE = tuple(map(Release, TABLED.read_text().split()))
# Its migration copies escaped names as they are.
K370 = Release("3.7.0")
# It has two faults that 4.0.1 mends.
K400 = Release("4.0.0")
K33, K34, K35, K37, K38, K40, K42, K43 = (
    next(each for each in EVERY_RELEASE if each.line == line)
    for line in ((3, 3), (3, 4), (3, 5), (3, 7), (3, 8), (4, 0), (4, 2), (4, 3))
)
