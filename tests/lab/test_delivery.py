"""Packages, units, Terraform and Prometheus, each tried with the real tool."""

import hashlib
import re
import shutil
import subprocess

import pytest
from kafkalab import faults
from kafkalab.cluster import take_facts
from kafkalab.containers import variables
from kafkalab.gate import PROGRAM, REPOSITORY, about, run
from kafkalab.images import FIXTURES, Image
from kafkalab.opentofu import tofu
from kafkalab.releases import CACHE, K39
from kafkalab.sshd import Sshd, entry
from kafkalab.volumes import sh

INTEGRATIONS = REPOSITORY / "integrations"


@pytest.fixture
def world(tmp_path):
    return Image("migrated").unpack(tmp_path, K39)


def assert_installed(prefix, tmp_path):
    example = shutil.copytree(FIXTURES / "examples" / "replaced-broker", tmp_path / "example")
    command = [prefix / "bin/kafka-preflight", "rollback", "-c", "server.properties"]
    result = subprocess.run(command, cwd=example, capture_output=True, text=True, check=False)
    assert (result.returncode, "meta.version-blocks-rollback" in result.stdout) == (1, True)
    assert "EXIT STATUS" in sh("man", "-M", prefix / "share/man", "kafka-preflight")
    for name in ("kafka-preflight/schemas/facts.schema.json", "kafka-preflight/policy.example.toml",
                 "bash-completion/completions/kafka-preflight", "zsh/site-functions/_kafka-preflight",
                 "kafka-preflight/prometheus/kafka-preflight.rules.yml"):  # fmt: skip
        assert (prefix / "share" / name).is_file()
    units = {path.name for path in (INTEGRATIONS / "systemd").iterdir()}
    assert {path.name for path in (prefix / "share/kafka-preflight/systemd").iterdir()} == units
    assert {path.name for path in (prefix / "lib/systemd/system").iterdir()} == units - {
        "preflight.conf"
    }


@pytest.mark.short
def test_packages(tmp_path):
    sh("cpack", "--config", REPOSITORY / "build/CPackConfig.cmake", "-B", tmp_path)
    deb, rpm, tarball = (next(tmp_path.glob(f"*.{ending}")) for ending in ("deb", "rpm", "tar.gz"))
    for package in (deb, rpm, tarball):
        assert (
            hashlib.sha256(package.read_bytes()).hexdigest()
            in package.with_name(f"{package.name}.sha256").read_text()
        )
    listed = set(sh("rpm", "-qlp", rpm).split())
    assert {
        "/usr/bin/kafka-preflight",
        "/usr/lib/systemd/system/kafka-preflight-state@.timer",
    } <= listed
    assert "/usr/lib/systemd/system" not in listed, "systemd's own package has that folder"
    assert any(name.endswith("/bin/kafka-preflight") for name in sh("tar", "-tf", tarball).split())
    root = tmp_path / "root"
    (root / "var/lib/dpkg/updates").mkdir(parents=True)
    (root / "var/lib/dpkg/status").touch()
    # The host's own dpkg may be set to leave manual pages out.
    sh("dpkg", f"--root={root}", "--log=/dev/null", "--path-include=*", "--install", deb)
    assert_installed(root / "usr", tmp_path)


def test_install_from_a_clone(tmp_path):
    clone = tmp_path / "clone"
    sh("git", "-c", "safe.directory=*", "clone", "--quiet", f"file://{REPOSITORY}", clone)
    unoptimised = ("-DCMAKE_BUILD_TYPE=None", "-DPREFLIGHT_TESTS=OFF")
    sh("cmake", "-S", clone, "-B", clone / "build", "-G", "Ninja", *unoptimised)
    sh("cmake", "--build", clone / "build")
    sh("cmake", "--install", clone / "build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(clone)
    assert_installed(tmp_path / "prefix", tmp_path)


@pytest.mark.short
def test_the_init_containers_command_in_an_empty_root(world, tmp_path):
    """An image from scratch is an empty chroot with a numeric user."""
    root = tmp_path / "root"
    shutil.copytree(world.brokers[0].dirs[0], root / "var/lib/kafka/data")
    shutil.copy(PROGRAM, root / "kafka-preflight")
    (root / "dev").mkdir()
    (root / "dev/termination-log").touch()
    sh("chown", "-R", "1000:1000", root / "var", root / "dev/termination-log")
    # The image supplies the log dir.
    env = variables(world.brokers[0].set({"log.dirs": None}).settings)

    def inside(*arguments):
        command = [
            shutil.which("chroot"),
            "--userspec=1000:1000",
            root,
            "/kafka-preflight",
            *arguments,
        ]
        return subprocess.run(command, env=env, capture_output=True, check=False).returncode

    manifest = (INTEGRATIONS / "kubernetes/init-container.yaml").read_text()
    assert inside(*re.findall(r"^ +- (start|--\S+)$", manifest, re.MULTILINE)) == 0
    assert (
        (root / "dev/termination-log").read_text().splitlines()[-1].startswith("go: start is safe")
    )
    image = ("--from-env", "--image=confluent")
    assert [inside(gate, *image) for gate in ("restart", "migrate", "rollback", "format")] == [
        0,
        0,
        0,
        1,
    ]
    sh("chown", "-R", "0:0", root / "var/lib/kafka/data/orders-0")
    assert inside("start", *image) == 1


@pytest.mark.short
def test_systemd_accepts_the_units(tmp_path):
    (tmp_path / "kafka.service.d").mkdir()
    (tmp_path / "kafka.service").write_text("[Service]\nExecStart=/bin/true\n")
    for unit in (INTEGRATIONS / "systemd").iterdir():
        folder = tmp_path / "kafka.service.d" if unit.suffix == ".conf" else tmp_path
        (folder / unit.name).write_text(
            unit.read_text().replace("ExecStart=kafka-preflight", f"ExecStart={PROGRAM}")
        )
    units = [str(path).replace("@.", "@kafka.") for path in tmp_path.iterdir() if path.is_file()]
    command = ["systemd-analyze", "verify", "--man=no", *units]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.short
def test_promtool_accepts_the_metrics(world):
    faults.meta_version(1)(world.brokers[0])
    for arguments in (
        ["rollback", *about(world.brokers[0])],
        ["cluster", "rollback", take_facts(world)],
    ):
        metrics = run(*arguments, "-o", "prometheus").stdout
        assert 'rule="meta.version-blocks-rollback"} 3' in metrics
        subprocess.run(
            [CACHE / "prometheus/usr/bin/promtool", "check", "metrics"],
            input=metrics,
            text=True,
            check=True,
        )


@pytest.mark.short
def test_opentofu_goes_on_only_at_go(world, tmp_path):
    broker = world.brokers[0]
    facts = take_facts(world)
    faults.blank(broker)
    config = broker.config.rename(broker.home / "it's here.properties")
    # Like the real one, this ssh hands its words to a shell.
    (tmp_path / "ssh").write_text('#!/bin/sh\nshift\nexec sh -c "$*"\n')
    (tmp_path / "ssh").chmod(0o755)

    def applied(action="apply -auto-approve", **inputs):
        return tofu(tmp_path / "tofu", "gate", action, **inputs)

    for prefix in ([], [tmp_path / "ssh", "broker1"]):
        for phase, status, word in (
            (["--phase=dual-write"], 1, "refuse:"),
            ([], 1, "unknown:"),
            (["--phase=kraft"], 0, "go:"),
        ):
            result = applied(gate="format", config=config, arguments=phase, command_prefix=prefix)
            assert (result.returncode, word in result.stdout) == (status, True), result.stderr
    assert applied(gate="rollback", facts=[facts]).returncode == 0
    assert applied("plan", gate="format", command_prefix=["false"]).returncode == 0


@pytest.mark.short
def test_the_checklist_module_fails_the_plan(world, tmp_path):
    def planned(gate="rollback", **inputs):
        result = tofu(tmp_path / "tofu", "checklist", "plan", gate=gate, **inputs)
        return result.returncode, result.stderr

    broker = world.brokers[0]
    assert planned(facts=[take_facts(world)])[0] == 0
    assert planned(config=broker.config, command_prefix=["env"])[0] == 0
    status, error = planned(facts=[take_facts(world, [broker])])
    assert (status, "cluster.missing-facts" in error) == (1, True)
    faults.meta_version(1)(broker)
    status, error = planned(facts=[take_facts(world)])
    assert (status, "meta.version-blocks-rollback" in error) == (1, True)


@pytest.mark.short
def test_opentofu_asks_hosts(world, tmp_path):
    with Sshd(tmp_path / "ssh") as sshd:

        def tried(module, action, **inputs):
            others = {"hosts": [entry(node) for node in world.nodes], "via": sshd.via}
            result = tofu(tmp_path / "tofu", module, action, **others, **inputs)
            return result.returncode, result.stdout + result.stderr

        for node in world.nodes:
            node.write_config()
        status, said = tried("checklist", "plan", gate="rollback")
        assert (status, sshd.logins()) == (0, len(world.nodes)), said
        status, said = tried("gate", "apply -auto-approve", gate="ready", wait=600)
        assert (status, "ready.not-running" in said) == (1, True), said
