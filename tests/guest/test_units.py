"""Units and mounts: what a gate says beforehand, against what systemd then does."""

import json

import pytest
from guestlab.node import USER, ask, put_node
from guestlab.units import (
    ABSENT_DEVICE,
    CONFIG,
    DEVICES,
    LOGS,
    SCRIPT,
    SYSTEM,
    VOLUME,
    Unit,
    ask_in_sandbox,
    fstab_line,
    in_sandbox,
    kafka_installed,
    new_volume,
    remove_units,
    unit_text,
    write_and_reload,
)

DATA = f"{VOLUME}/kafka"
HOME, TEMPORARY = "/home/kafka/data", "/tmp/kafka-logs"
CONFIGS = {DATA: CONFIG, HOME: "/etc/kafka/home.properties", TEMPORARY: "/etc/kafka/tmp.properties"}
WITNESS = "/run/witness"
MARK_OF_RELOAD = "/run/systemd/systemd-units-load"


@pytest.fixture(scope="module", autouse=True)
def installation(guest):
    with kafka_installed(guest):
        new_volume(guest, VOLUME)
        for folder, config in CONFIGS.items():
            put_node(guest, config, folder)
        guest.run(f"cp {CONFIG} /etc/kafka/b1.properties; install -d -o {USER} /home/kafka/logs")
        yield
        guest.run(f"rm -rf /home/kafka {TEMPORARY} {WITNESS}")


@pytest.fixture(autouse=True)
def mounted_volume(guest):
    guest.write("/etc/fstab", fstab_line(VOLUME))
    yield
    remove_units(guest)
    guest.run(f"""
        if ! mountpoint -q {VOLUME}; then rm -rf {VOLUME}/*; mount {DEVICES[VOLUME]} {VOLUME}; fi""")


@pytest.fixture
def keep(guest, capture):
    """Captures the host with what was seen on it, for tests/cli/test_captured_units.py."""

    def keep_host(name, about, seen):
        guest.write(WITNESS, json.dumps(seen, indent=1))
        units = (f"{SYSTEM}/kafka*", f"{SYSTEM}/service.d", f"{SYSTEM}/*.wants/kafka*")
        others = ("/usr/lib/systemd/system/kafka.service", "/etc/systemd/system.conf.d")
        files = ("/etc/default/kafka", "/dev/disk/by-uuid", MARK_OF_RELOAD, WITNESS)
        capture.host(f"hosts/{name}", about, *units, *others, *files)

    return keep_host


def service(*lines):
    return "\n".join(("[Service]", *lines, ""))


def as_judged(facts):
    limits = facts["service"]["limits"]
    return {
        "user": facts["service"]["user"]["name"],
        "config": facts["config"]["path"],
        **{key: limits[key] for key in ("open_files", "stop_timeout_s")},
    }


LAYOUTS = {
    "manager-defaults": ("kafka.service", {
        "kafka.service": unit_text(),
        "/etc/systemd/system.conf.d/limits.conf": "[Manager]\nDefaultLimitNOFILE=2048:4096\nDefaultTimeoutStopSec=75s\n",
    }),
    "every-service": ("kafka.service", {
        "kafka.service": unit_text("LimitNOFILE=100000"),
        "service.d/limits.conf": service("LimitNOFILE=5000"),
    }),
    "dashed-prefix": ("kafka-broker.service", {
        "kafka-broker.service": unit_text("User=nobody"),
        "kafka-.service.d/20-limits.conf": service("LimitNOFILE=6000", f"User={USER}"),
        "kafka-broker.service.d/10-earlier.conf": service("LimitNOFILE=7000"),
        "kafka-.service.d/stop.conf": service("TimeoutStopSec=40"),
        "kafka-broker.service.d/stop.conf": service("# It hides the one of the same name."),
    }),
    "template": ("kafka@b1.service", {
        "kafka@.service": unit_text(config="%E/%p/%i.properties"),
        "kafka@.service.d/limits.conf": service("LimitNOFILE=8000", "TimeoutStopSec=3min"),
        "kafka@b1.service.d/more.conf": service("LimitNOFILE=9000"),
        "kafka@b2.service.d/more.conf": service("LimitNOFILE=100"),
    }),
    "packaged": ("kafka.service", {
        "/usr/lib/systemd/system/kafka.service": unit_text(config="/etc/kafka/server.properties"),
        "kafka.service.d/override.conf": service("ExecStart=", f"ExecStart={SCRIPT} \\", "# A note.", f"  {CONFIG}"),
    }),
    "variables": ("kafka.service", {
        "kafka.service": unit_text("Environment=NAME=other", "EnvironmentFile=-/etc/default/kafka",
                                   "WorkingDirectory=/etc/kafka", config="${NAME}.properties"),
        "/etc/default/kafka": 'NAME="b1"\n',
    }),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_unit_is_read_as_systemd_reads_it(guest, keep, layout):
    name, files = LAYOUTS[layout]
    write_and_reload(guest, files)
    guest.run(f"systemctl enable --no-reload {name}")
    unit = Unit(guest, name)
    # With no option, so the unit must be found too.
    before = ask(guest, "inspect").report
    unit.start()
    seen = unit.as_it_runs()
    keep(layout, f"{WITNESS} has what the process of the unit got.", {name: seen})
    guest.run("rm -f /etc/default/kafka")
    assert as_judged(before) == seen
    assert before["service"]["unit"]["name"] == name


def test_a_restart_is_judged_by_the_user_that_systemd_will_give_it(guest, keep):
    write_and_reload(guest, {"kafka.service": unit_text()})
    unit = Unit(guest, "kafka.service")
    unit.start()
    assert "unit.not-reloaded" in ask(guest, "restart").report["passed"]

    guest.write(f"{SYSTEM}/kafka.service.d/user.conf", service("User=nobody"))
    # NeedDaemonReload is no judge: it misses a drop-in whose folder is new.
    assert unit.show("User") == USER
    newer = guest.run(f"find {SYSTEM} -mindepth 1 -newer {MARK_OF_RELOAD}").split()
    keep("not-reloaded", f"{WITNESS} names what is newer than the last reload.", newer)
    edited = ask(guest, "restart", "--only", "unit,access")
    assert (edited.status, edited.rules("warn")) == (0, ["unit.not-reloaded"]), edited
    unit.start()
    assert unit.as_it_runs()["user"] == USER

    guest.run(unit.ask("restart").finding("unit.not-reloaded")["command"])
    reloaded = ask(guest, "restart", "--only", "unit,access")
    assert "unit.not-reloaded" in reloaded.report["passed"]
    assert "access.not-writable" in reloaded.rules(), reloaded
    assert reloaded.report["nodes"][0]["user"].startswith("nobody")
    assert not unit.starts()
    assert "Permission denied" in unit.journal()


def test_a_config_that_the_next_start_may_not_read(guest):
    config = "/etc/kafka/private.properties"
    guest.run(f"install -m 640 -g {USER} {CONFIG} {config}")
    write_and_reload(guest, {"kafka.service": unit_text(config=config)})
    unit = Unit(guest, "kafka.service")
    unit.start()
    guest.run(f"chgrp root {config}")
    refusal = ask(guest, "restart", "--only", "access")
    assert refusal.rules() == ["access.path-unusable"], refusal
    assert not unit.starts()
    guest.run(unit.ask("start").finding("access.path-unusable")["command"])
    unit.start()


def test_a_unit_that_is_not_in_use_needs_no_reload(guest):
    write_and_reload(guest, {"kafka.service": unit_text()})
    guest.write(f"{SYSTEM}/kafka.service", unit_text("LimitNOFILE=200000"))
    unit = Unit(guest, "kafka.service")
    assert "unit.not-reloaded" in unit.ask("start").report["passed"]
    unit.start()
    assert unit.as_it_runs()["open_files"] == 200000
    assert "unit.not-reloaded" in unit.ask("restart").report["passed"]


def test_a_wrapper_that_runs_as_root_chooses_the_user(guest):
    switch = f"setpriv --reuid={USER} --regid={USER} --init-groups"
    guest.write("/opt/kafka/run", f"#!/bin/sh\nexec {switch} {SCRIPT} {CONFIG}\n")
    guest.run("chmod +x /opt/kafka/run")
    wrapped = unit_text("User=root", "ExecStart=", "ExecStart=/opt/kafka/run")
    write_and_reload(guest, {"kafka.service": wrapped})
    unit = Unit(guest, "kafka.service")
    unit.start()
    judged = unit.ask("restart").report["nodes"][0]["user"]
    assert judged.startswith(unit.as_it_runs()["user"])


STRICT = ("ProtectSystem=strict", "PrivateTmp=yes")
HOME_LOGS = "Environment=LOG_DIR=/home/kafka/logs"
# Where the data is, and the unit's settings.
SANDBOXES = {
    "strict": (DATA, *STRICT, f"ReadWritePaths={DATA} {LOGS}"),
    "strict-without-data": (DATA, *STRICT, "LogsDirectory=kafka"),
    "strict-without-logs": (DATA, *STRICT, f"ReadWritePaths={VOLUME}"),
    "strict-at-home": (HOME, *STRICT, HOME_LOGS),
    "full": (DATA, "ProtectSystem=full", "ProtectHome=yes", "PrivateTmp=yes"),
    "read-only-volume": (DATA, f"ReadOnlyPaths={VOLUME}"),
    "inaccessible-volume": (DATA, f"InaccessiblePaths={VOLUME}"),
    "hidden-home": (HOME, "ProtectHome=yes"),
    "hidden-home-made-writable": (HOME, "ProtectHome=yes", f"ReadWritePaths={HOME}"),
    "hidden-logs": (DATA, "ProtectHome=yes", HOME_LOGS),
    "read-only-home": (HOME, "ProtectHome=read-only"),
    "empty-home": (HOME, "ProtectHome=tmpfs"),
    "empty-home-bound": (HOME, "ProtectHome=tmpfs", f"BindPaths={HOME}"),
    "shared-tmp": (TEMPORARY,),
    "private-tmp": (TEMPORARY, "PrivateTmp=yes"),
    "private-tmp-bound": (TEMPORARY, "PrivateTmp=yes", f"BindPaths={TEMPORARY}"),
}


def test_a_sandbox_is_refused_where_the_server_cannot_work_in_it(guest, keep):
    files = {
        f"kafka-{name}.service": unit_text(*lines, config=CONFIGS[data])
        for name, (data, *lines) in SANDBOXES.items()
    }
    write_and_reload(guest, files)

    def works(unit, data):
        has_its_data = unit.starts() and unit.sees(f"{data}/meta.properties")
        unit.stop()
        return has_its_data

    seen, answers = {}, {}
    for name, (data, *_) in zip(files, SANDBOXES.values(), strict=True):
        answers[name] = Unit(guest, name).ask("start")
        seen[name] = {"data": data, "works": works(Unit(guest, name), data)}
    keep("sandboxes", f"{WITNESS} says in which units the server ran on its data.", seen)
    assert {name: answer.rules() for name, answer in answers.items()} == {
        name: [] if each["works"] else ["unit.sandbox-blocks"] for name, each in seen.items()
    }

    commands = {
        name: finding["command"]
        for name, answer in answers.items()
        for finding in answer.findings("refuse")
        if finding["command"]
    }
    assert {"kafka-strict-without-data.service", "kafka-strict-without-logs.service"} < {*commands}
    for name, command in commands.items():
        guest.run(command)
        assert Unit(guest, name).ask("start").status == 0, name
        assert works(Unit(guest, name), seen[name]["data"]), name


def test_a_writable_path_that_is_gone_fails_the_unit(guest):
    unit = Unit(guest, "kafka.service")
    for word, rules in (("/srv/gone", ["access.path-unusable"]), ("-/srv/gone", [])):
        write_and_reload(guest, {unit.name: unit_text(f"ReadWritePaths={word}")})
        assert unit.ask("start").rules() == rules
        assert unit.starts() == (not rules)


@pytest.mark.parametrize("declared_in", ["fstab", "policy"])
def test_an_unmounted_volume_is_seen_from_inside_the_sandbox(guest, keep, declared_in):
    """ReadWritePaths= binds the bare mount point onto itself, so it looks like a volume."""
    settings = (*STRICT, f"ReadWritePaths={VOLUME} {LOGS}")
    policy = f'[[mounts]]\npath = "{VOLUME}"\n' if declared_in == "policy" else ""
    fstab = fstab_line(VOLUME, "nofail") if declared_in == "fstab" else ""
    files = {"/etc/fstab": fstab, "/etc/kafka/policy.toml": policy}
    write_and_reload(guest, files | {"kafka.service": unit_text(*settings)})
    question = ("start", "--boot", "-c", CONFIG, "--policy", "/etc/kafka/policy.toml")
    tables = {}

    def ask_inside(state):
        table = guest.run(in_sandbox(settings, "cat", "/proc/self/mountinfo"))
        tables[state] = table.splitlines()
        return ask_in_sandbox(guest, settings, *question)

    assert "mount.not-mounted" in ask_inside("mounted").report["passed"]
    guest.run(f"umount {VOLUME}")
    refusal = ask_inside("unmounted")
    assert (refusal.status, refusal.rules()) == (1, ["mount.not-mounted"]), refusal
    unit = Unit(guest, "kafka.service")
    unit.start()
    assert guest.run(f"findmnt -no TARGET -T {DATA}/.lock") == "/"
    if declared_in == "fstab":
        keep("unmounted", f"{WITNESS} has the mount tables inside the unit's sandbox.", tables)
        unit.stop()
        guest.run(f"rm -r {DATA}; {refusal.finding('mount.not-mounted')['command']}")
        assert ask_inside("mounted").status == 0


MOUNT_UNIT = "srv-events.mount"
DEPENDENCIES = {
    "plain": (),
    "after": ("[Unit]", f"After={MOUNT_UNIT}"),
    "requires": ("[Unit]", f"Requires={MOUNT_UNIT}", f"After={MOUNT_UNIT}"),
    "working-directory": (f"WorkingDirectory={VOLUME}",),
    "remedied": (),
}


def test_the_next_boot_without_the_volume(guest, keep):
    """One boot judges the line with nofail, the line with a wrong UUID, and both remedies."""
    units = {name: Unit(guest, f"kafka-{name}.service") for name in DEPENDENCIES}
    for name, unit in units.items():
        config = f"/etc/kafka/{name}.properties"
        guest.run(f"sed 's|{DATA}|{VOLUME}/{name}|' {CONFIG} >{config}")
        guest.write(f"{SYSTEM}/{unit.name}", unit_text(*DEPENDENCIES[name], config=config))
    guest.run(f"systemctl enable {' '.join(unit.name for unit in units.values())}")

    def mounts(name):
        return units[name].ask("start", "--only", "mount")

    assert mounts("plain").rules("warn") == []
    write_and_reload(guest, {"/etc/fstab": fstab_line(VOLUME, "nofail", ABSENT_DEVICE)})
    guest.run(mounts("remedied").finding("mount.not-awaited")["command"])
    answers = {name: mounts(name) for name in units}
    assert all("mount.not-persistent" in answer.rules("warn") for answer in answers.values())
    printed = guest.run(answers["plain"].finding("mount.not-persistent")["command"])
    table = guest.run("cat /proc/self/mountinfo").splitlines()

    guest.reboot()
    guest.run(f"! mountpoint -q {VOLUME}")
    wrote_to_root = guest.run(f"ls {VOLUME}").split()
    seen = {
        "before": table,
        "wrote_to_root": {u.name: n in wrote_to_root for n, u in units.items()},
    }
    keep("late-volume", f"{WITNESS} has the mount table before the boot, and its outcome.", seen)
    warned = [name for name in units if "mount.not-awaited" in answers[name].rules("warn")]
    assert sorted(warned) == wrote_to_root == ["after", "plain"]
    assert mounts("plain").rules() == ["mount.not-mounted"]

    guest.run(f"systemctl stop 'kafka-*'; rm -r {VOLUME}/*")
    uuid = next(word for word in printed.split() if word.startswith("UUID="))
    write_and_reload(guest, {"/etc/fstab": fstab_line(VOLUME, "nofail", uuid)})
    units["remedied"].start()
    assert guest.run(f"findmnt -no TARGET -T {VOLUME}/remedied/.lock") == VOLUME
    assert mounts("remedied").rules("warn") == []
