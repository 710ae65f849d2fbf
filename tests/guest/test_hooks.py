"""The manual's systemd commands, unedited, on a host that has only our package."""

import json
import re
import struct
import tempfile
from pathlib import Path

import pytest
from guestlab.node import USER, put_node
from guestlab.units import (
    ABSENT_DEVICE,
    CONFIG,
    LOGS,
    SCRIPT,
    SECOND_VOLUME,
    VOLUME,
    Unit,
    fstab_line,
    kafka_installed,
    new_volume,
    remove_units,
    unit_text,
    write_and_reload,
)
from kafkalab.damage import batches
from kafkalab.manual import snippet
from kafkalab.nodes import FLAG

HOOK = snippet("sh", "preflight.conf")
WAIVER = snippet("sh", "waiver.conf")
METRICS = snippet("sh", "enable --now kafka-preflight-metrics@kafka.timer")

DIRS = (f"{VOLUME}/kafka", f"{SECOND_VOLUME}/kafka")
HARDENED = (
    "ProtectSystem=strict",
    "ProtectHome=yes",
    "PrivateTmp=yes",
    "PrivateDevices=yes",
    "NoNewPrivileges=yes",
    "CapabilityBoundingSet=",
    "ProtectKernelLogs=yes",
    "ProtectProc=invisible",
    "UMask=0077",
    # A forbidden call kills the hook, and that lets every start through.
    "SystemCallFilter=@system-service",
    "SystemCallFilter=~@privileged @resources",
    f"ReadWritePaths={VOLUME} {SECOND_VOLUME} {LOGS}",
    "[Unit]",
    "After=srv-events.mount srv-events2.mount",
)
FSTAB = fstab_line(VOLUME, "nofail") + fstab_line(SECOND_VOLUME, "nofail")
UNIT_FILE = "/etc/systemd/system/kafka.service"
TEXTFILES = "/var/lib/prometheus/node-exporter"


@pytest.fixture(scope="module", autouse=True)
def installation(guest):
    with kafka_installed(guest):
        # Kafka's packages bring a config that many units do not use.
        guest.write("/etc/kafka/server.properties", "broker.id=0\nzookeeper.connect=localhost\n")
        yield


@pytest.fixture
def volumes(guest):
    for point in (VOLUME, SECOND_VOLUME):
        new_volume(guest, point)
    guest.write("/etc/fstab", FSTAB)
    yield
    remove_units(guest)


@pytest.fixture
def broker(guest, volumes):
    return put_node(guest, CONFIG, *DIRS)


@pytest.fixture
def kafka(guest, broker):
    return running_with_the_hook(guest)


@pytest.fixture
def package_comes_back(guest):
    yield
    guest.run("rm -rf /usr/local/bin/kafka-preflight /usr/local/lib/systemd")
    guest.install_program()


def running_with_the_hook(guest):
    guest.write(UNIT_FILE, unit_text(*HARDENED))
    guest.run("systemctl enable --now kafka")
    guest.run(HOOK)
    return Unit(guest, "kafka.service")


def state_of(unit):
    name = unit.name.removesuffix(".service")
    return json.loads(unit.guest.run(f"cat /var/lib/kafka-preflight/{name}/state.json"))


def keeper_of(unit, kind):
    return Unit(unit.guest, f"kafka-preflight-state@{unit.name.removesuffix('.service')}.{kind}")


def take_records(guest):
    """Appends the last batch of a log once more, at the next offset, which no checksum covers."""
    segment = guest.run("ls /srv/*/kafka/orders-0/*.log | tail -1")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "segment")
        copy.write_bytes(bytes.fromhex(guest.run(f"od -An -v -tx1 {segment}")))
        *_, last = batches(copy)
        rest = copy.read_bytes()[last.position + 8 :]
    end = last.offset + last.records
    guest.run(f"cat >>{segment}", struct.pack(">q", end) + rest)
    watermarks = Path(segment).parents[1] / "replication-offset-checkpoint"
    guest.run(f"sed -i 's/^orders 0 .*/orders 0 {end + last.records}/' {watermarks}")


def restore_snapshot(guest, cluster="combined"):
    """The volumes as they were before the first start."""
    guest.run(f"rm -r {' '.join(DIRS)}")
    put_node(guest, CONFIG, *DIRS, cluster=cluster)


def assert_blocked(unit, rule):
    journal = unit.journal()
    assert not unit.is_active, journal
    assert "status=1 " in unit.show("ExecStartPre"), journal
    assert f"REFUSE {rule}" in journal, journal


def assert_stays_blocked(unit, rule):
    """The timer runs on beside a failed unit, and must not make the loss the new state."""
    assert_blocked(unit, rule)
    keeper_of(unit, "service").start()
    assert not unit.starts()
    assert_blocked(unit, rule)


def test_a_healthy_hardened_unit_starts_after_a_reboot(guest, kafka):
    copied = state_of(kafka)
    assert copied["config"]["path"] == CONFIG
    guest.reboot()
    journal = kafka.journal()
    assert kafka.is_active, journal
    assert CONFIG in journal
    assert "go: start is safe" in journal
    assert set(re.findall(r"^WARN ([\w.-]+)", journal, re.MULTILINE)) == {"mount.not-awaited"}
    assert state_of(kafka)["machine"]["boot_id"] != copied["machine"]["boot_id"]
    assert keeper_of(kafka, "timer").is_active


def test_the_state_timer_runs_with_the_unit(guest, kafka):
    timer = keeper_of(kafka, "timer")
    kafka.stop()
    assert not timer.is_active
    kafka.start()
    assert timer.show("SubState") == "waiting"
    assert not state_of(kafka)["service"]["pid"]
    guest.run(f"systemctl start {timer.show('Triggers')}")
    assert state_of(kafka)["service"]["pid"] == int(kafka.show("MainPID"))
    # The hook is not root, and must be able to replace what the timer's service wrote.
    kafka.stop()
    assert not state_of(kafka)["service"]["pid"]


def test_a_missing_volume_is_blocked(guest, kafka):
    lost = fstab_line(VOLUME, "nofail") + fstab_line(SECOND_VOLUME, "nofail", ABSENT_DEVICE)
    guest.write("/etc/fstab", lost)
    guest.reboot()
    assert_stays_blocked(kafka, "mount.not-mounted")
    assert guest.run(f"ls -A {SECOND_VOLUME}") == ""
    write_and_reload(guest, {"/etc/fstab": FSTAB})
    guest.run(f"mount {SECOND_VOLUME}")
    kafka.start()


def test_a_restored_snapshot_is_blocked_until_it_is_waived_once(guest, kafka):
    take_records(guest)
    kafka.stop()
    restore_snapshot(guest)
    guest.reboot()
    assert_stays_blocked(kafka, "replica.rolled-back")
    guest.run(WAIVER)
    assert kafka.is_active
    assert "WAIVE" not in kafka.show("Environment")
    kafka.start()
    assert "replica.rolled-back" not in kafka.journal()


def test_a_start_that_would_finalize_is_blocked(guest, volumes):
    controller = put_node(guest, CONFIG, DIRS[0], cluster="migrated", role="controller")
    kafka = running_with_the_hook(guest)
    kafka.start()
    controller.set({FLAG: None, "zookeeper.connect": None})
    guest.reboot()
    assert_stays_blocked(kafka, "migration.would-finalize")
    guest.run(WAIVER.replace("replica.rolled-back", "migration.would-finalize"))
    assert kafka.is_active


def test_a_dropped_directory_is_blocked(broker, kafka):
    broker.set({"log.dirs": DIRS[0]})
    assert not kafka.starts()
    assert_stays_blocked(kafka, "replica.missing")
    assert "layout.dir-dropped" in kafka.journal()
    broker.set({"log.dirs": ",".join(DIRS)})
    kafka.start()


def test_a_swapped_disk_is_blocked(guest, kafka):
    kafka.stop()
    new_volume(guest, SECOND_VOLUME)
    # As `kafka-storage format --ignore-formatted` leaves it. Kafka itself exits on a blank one.
    guest.run(f"""
        mkdir {DIRS[1]}
        sed 's/^directory.id=.*/directory.id=c3dhcHBlZC1kaXNrLTAwMQ/' {DIRS[0]}/meta.properties \
          >{DIRS[1]}/meta.properties
        chown -R {USER}: {DIRS[1]}""")
    assert not kafka.starts()
    assert_stays_blocked(kafka, "replica.missing")
    assert "layout.dir-emptied" in kafka.journal()
    guest.run(WAIVER.replace("replica.rolled-back", "replica.missing"))
    assert kafka.is_active


def test_a_zookeeper_mode_broker_is_only_warned(guest, volumes):
    """Its disk does not say which copies are the last."""
    broker = put_node(guest, CONFIG, *DIRS, cluster="zk")
    kafka = running_with_the_hook(guest)
    take_records(guest)
    kafka.stop()
    restore_snapshot(guest, "zk")
    kafka.start()
    assert "WARN replica.rolled-back" in kafka.journal()
    broker.set({"log.dirs": DIRS[0]})
    kafka.start()
    assert "WARN layout.dir-dropped" in kafka.journal()


def test_the_hook_judges_the_config_that_systemd_has_loaded(guest, broker, kafka):
    guest.run(f"cp {CONFIG} /etc/kafka/next.properties")
    broker.set({"log.dirs": DIRS[0]})
    guest.write(UNIT_FILE, unit_text(*HARDENED, config="/etc/kafka/next.properties"))
    assert not kafka.starts()
    assert_blocked(kafka, "replica.missing")
    guest.run("systemctl daemon-reload")
    kafka.start()


def test_the_hook_works_in_a_unit_that_only_root_may_read(guest, broker, kafka):
    guest.run(f"chmod 600 {UNIT_FILE}; systemctl daemon-reload")
    kafka.start()
    broker.set({"log.dirs": DIRS[0]})
    assert not kafka.starts()
    assert_stays_blocked(kafka, "replica.missing")


def test_a_wrapper_starts_unjudged_until_the_hook_is_given_the_config(guest, broker, kafka):
    guest.write("/opt/kafka/run", f"#!/bin/sh\nexec {SCRIPT} {CONFIG}\n")
    guest.run("chmod +x /opt/kafka/run")
    wrapped = unit_text("ExecStart=", "ExecStart=/opt/kafka/run", *HARDENED)
    write_and_reload(guest, {UNIT_FILE: wrapped})
    kafka.start()
    assert "name the config with -c" in kafka.journal()
    guest.run(f"sed -i 's|--boot|--boot -c {CONFIG}|' {UNIT_FILE}.d/preflight.conf")
    guest.run("systemctl daemon-reload")
    broker.set({"log.dirs": DIRS[0]})
    assert not kafka.starts()
    assert_blocked(kafka, "replica.missing")


def test_the_broker_starts_with_the_package_removed(guest, kafka, package_comes_back):
    guest.run("dpkg --purge kafka-preflight; systemctl daemon-reload")
    kafka.start()
    assert "kafka-preflight: not found" in kafka.journal()


def test_a_program_in_usr_local_alone_is_found(guest, kafka, package_comes_back):
    guest.run("""
        cp /usr/bin/kafka-preflight /usr/local/bin
        install -D -m 644 -t /usr/local/lib/systemd/system /usr/lib/systemd/system/kafka-preflight-*
        dpkg --purge kafka-preflight; systemctl daemon-reload""")
    keeper_of(kafka, "service").start()
    guest.run("systemctl start kafka-preflight-metrics.service; rm -r /var/lib/prometheus")
    take_records(guest)
    kafka.stop()
    restore_snapshot(guest)
    assert not kafka.starts()
    assert_blocked(kafka, "replica.rolled-back")


def test_the_metrics_are_written_on_a_new_host(guest, kafka):
    guest.run("rm -rf /var/lib/prometheus")
    guest.run(METRICS)
    metrics = guest.run(f"setpriv --reuid=nobody cat {TEXTFILES}/kafka-preflight-kafka.prom")
    assert "kafka_preflight_verdict{" in metrics
    assert 'rule="mount.not-awaited"' in metrics
    assert Unit(guest, "kafka-preflight-metrics@kafka.timer").is_active
    guest.run("systemctl disable --now kafka-preflight-metrics@kafka.timer")


def test_the_metrics_show_a_start_that_the_hook_blocks(guest, kafka):
    take_records(guest)
    kafka.stop()
    restore_snapshot(guest)
    assert not kafka.starts()
    guest.run("systemctl start kafka-preflight-metrics@kafka.service")
    metrics = guest.run(f"cat {TEXTFILES}/kafka-preflight-kafka.prom")
    assert re.search(r'rule="replica.rolled-back".* 3$', metrics, re.MULTILINE), metrics


def test_an_instance_of_a_template_has_its_own_state_and_metrics(guest, broker):
    guest.run(f"cp {CONFIG} /etc/kafka/b1.properties")
    write_and_reload(guest, {"kafka@.service": unit_text(*HARDENED, config="%E/%p/%i.properties")})
    instance = Unit(guest, "kafka@b1.service")
    instance.start()
    guest.run(HOOK.replace("kafka.service", instance.name).replace("@kafka.", "@kafka@b1."))
    assert state_of(instance)["config"]["path"] == "/etc/kafka/b1.properties"
    guest.run("systemctl start kafka-preflight-metrics@kafka@b1.service")
    assert "kafka_preflight_verdict{" in guest.run(f"cat {TEXTFILES}/kafka-preflight-kafka@b1.prom")
    instance.start()
    assert keeper_of(instance, "timer").is_active
    take_records(guest)
    instance.stop()
    restore_snapshot(guest)
    assert not instance.starts()
    assert_stays_blocked(instance, "replica.rolled-back")
