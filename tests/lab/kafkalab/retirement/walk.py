"""The life of a cluster's disks and brokers, each change led by the gates."""

import shutil

from .. import volumes
from ..client import wait_until
from .guide import Guide
from .yard import Yard, assert_refused


class Walk(Yard):
    """Brokers 1 and 4 have topics of one replica. Broker 2 has a disk that can fail."""

    def found(self):
        one, two, three, four = ring = [self.add_broker() for _ in range(4)]
        self.disk = two.home / "disk"
        volumes.volume(self, self.disk, "xfs")
        two.use_dirs(two.dirs[0], self.disk / "data")
        two.dirs[1].mkdir()
        super().found()
        self.create("sole-a", [one])
        self.create("sole-b", [four])
        self.create("pair", [two, four])
        for first, name in enumerate("abcd"):
            self.create(f"triple-{name}", (ring * 2)[first : first + 3], "min.insync.replicas=2")
        return one, two, three, four

    def assert_healed(self):
        def in_sync():
            live, partitions = self.view()
            return all(each.isr == each.replicas <= live for each in partitions.values())

        wait_until(in_sync, "every replica")
        self.ledger.assert_whole()
        self.go(self.live[0], "ready")

    def add_disk(self, broker):
        guide, new = Guide(self, broker), broker.home / "added"
        guide.ask("restart")
        self.stop(broker)
        new.mkdir()
        broker.use_dirs(*broker.dirs, new)
        refusals = guide.bring_into_service()
        # In ZooKeeper mode a broker formats a new directory itself.
        assert refusals == (set() if self.zookeeper else {"meta.unformatted"}), refusals
        self.create("newcomer", [broker])
        assert self.dir_of(broker, "newcomer") == new

    def replace_failed_disk(self, broker):
        folder = self.disk / "data"
        held = [path.name.removesuffix("-0") for path in folder.glob("*-0")]
        assert held
        volumes.shut_down(self.disk)
        wait_until(lambda: all(broker.id not in self.state(t).isr for t in held), "the failure")
        self.ledger.write()

        def swap():
            assert self.gate(broker, "start").status == 1, "the failed disk is still there"
            volumes.sh("umount", self.disk)
            self.disk.with_suffix(".img").unlink()
            volumes.volume(self, self.disk, "xfs")
            folder.mkdir()

        assert "retire.must-refill" in self.go(broker, "retire", "--log-dir", folder).rules("warn")
        refusals = Guide(self, broker, swap).ask("retire", "--log-dir", folder)
        assert self.zookeeper or "meta.unformatted" in refusals
        assert (folder / "meta.properties").exists()

    def drain_disk(self, broker):
        folder = self.dir_of(broker, "sole-a")
        assert_refused(self.gate(broker, "retire", "--log-dir", folder), "retire.last-copy")
        refusals = Guide(self, broker, drains=True).ask("retire", "--log-dir", folder)
        assert ("retire.cordon-remains" in refusals) == (self.release.line >= (4, 3))
        assert folder not in broker.dirs
        assert not list(folder.glob("[a-z]*-0"))
        shutil.rmtree(folder)

    def decommission(self, broker):
        assert_refused(self.gate(broker, "retire"), "retire.replicas-remain", "retire.last-copy")
        Guide(self, broker).ask("retire")
        assert broker not in self.brokers
        self.assert_forgotten(broker)

    def decommission_a_dead_broker(self):
        soles = [each.replicas for each in self.view()[1].values() if len(each.replicas) == 1]
        broker = next(node for node in self.brokers if {node.id} not in soles)
        self.lose(broker)
        early = self.ask_about_the_dead(broker)
        finding = assert_refused(early, "retire.too-few-brokers", "retire.replicas-remain")
        assert finding["remedy"].startswith("Add a broker first")
        spare = self.add_broker()
        for each in spare.dirs:
            each.mkdir(parents=True)
        Guide(self, spare).bring_into_service()
        assert_refused(self.ask_about_the_dead(broker), "retire.replicas-remain")
        Guide(self, broker).follow(lambda: self.ask_about_the_dead(broker))
        self.assert_forgotten(broker)

    def assert_forgotten(self, broker):
        def is_assigned():
            return any(broker.id in each.replicas for each in self.view()[1].values())

        wait_until(lambda: not is_assigned(), f"the last replica of {broker.name}", 10)
        shutil.rmtree(broker.home, ignore_errors=True)
        if not self.zookeeper:
            dump = "kafka-dump-log.sh --cluster-metadata-decoder --files"
            records = self.sh(f"{dump} {self.controllers[0].metadata_log}/{0:020}.log")
            assert (
                f'"UNREGISTER_BROKER_RECORD","version":0,"data":{{"brokerId":{broker.id},'
                in records
            )
        assert "cluster.leftover-registration" not in self.checklist("restart").rules("note")
