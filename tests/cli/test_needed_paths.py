"""The files that a server needs besides its data. tests/lab/test_paths.py shows the harm."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from kafkalab.gate import ask, run
from test_secrets import SECRET, SWALLOWED

RULE = "access.path-unusable"
# Root may use any file, so then the service is another user.
UID, GID = (54321, 54321) if os.getuid() == 0 else (os.getuid(), os.getgid())
IN_ZOOKEEPER = "broker.id=1\nzookeeper.connect=zk:2181\n"
IN_KRAFT = (
    "process.roles=broker\nnode.id=1\ncontroller.listener.names=CONTROLLER\n"
    "controller.quorum.voters=9@c:9093\n"
)
TLS = "listeners=PLAINTEXT://:9092,SSL://:9094\n"
SASL = "listeners=SASL_PLAINTEXT://:9092\nsasl.enabled.mechanisms=PLAIN\n"
PROVIDER = "config.providers=f\nconfig.providers.f.class=a.FileConfigProvider\n"
JAAS = "-Djava.security.auth.login.config="
# The two ways in which kafka-run-class.sh assigns it.
RUNNER = (
    '[ "$LOG_DIR" ] || LOG_DIR="$base_dir/logs"\n(( CYGWIN )) && LOG_DIR=$(cygpath "$LOG_DIR")\n'
)


class Service:
    """A broker's unit, with an installation that is open to every user."""

    def __init__(self, host, home):
        self.host, self.home = host, home
        self.user = [f"User={UID}", f"Group={GID}"]
        for name in (".", "bin", "data", "logs", "certs"):
            self.folder(name)
        self.file("bin/kafka-server-start.sh").chmod(0o755)
        self.file("bin/kafka-run-class.sh", RUNNER)
        self.configure()

    def folder(self, name):
        (self.home / name).mkdir(exist_ok=True)
        (self.home / name).chmod(0o777)
        return self.home / name

    def file(self, name, text=""):
        (self.home / name).write_text(text)
        (self.home / name).chmod(0o644)
        return self.home / name

    def configure(self, settings="", *, mode=IN_ZOOKEEPER, flags="", **variables):
        self.config = self.file("config", f"{mode}log.dirs={self.home}/data\n{settings}\n")
        self.host.unit(
            "kafka.service",
            *self.user,
            *(f'Environment="{name}={value}"' for name, value in variables.items()),
            f"WorkingDirectory={self.home}",
            f"ExecStart={self.home}/bin/kafka-server-start.sh {flags} {self.config}",
        )

    def ask(self, gate="start", **options):
        return ask(gate, "--unit", "kafka", *self.host.option, "--only", "access", **options)

    def findings(self, **options):
        return [each for each in self.ask(**options).report["findings"] if each["rule"] == RULE]

    def verdicts(self, **options):
        return [(each["level"], Path(each["subject"])) for each in self.findings(**options)]

    def passes(self):
        return RULE in self.ask().report["passed"]

    def all_that_is_printed(self):
        commands = (["start"], ["start", "-o", "json"], ["inspect", "-o", "json"])
        results = [run(*each, "--unit", "kafka", *self.host.option) for each in commands]
        assert all(result.stdout for result in results), results
        return "".join(result.stdout + result.stderr for result in results)


@pytest.fixture
def service(host):
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory() as folder:
        yield Service(host, Path(folder))


def test_a_process_shows_the_log_dir_that_its_script_makes(service, host):
    logs = service.folder("logs")
    options = (f"-Dkafka.logs.dir={logs}", f"-Xlog:gc:file={logs}/gc.log")
    (host.root / "etc/systemd/system/kafka.service").unlink()
    host.process(41, *options, "kafka.Kafka", service.config)

    def answer():
        return ask("restart", *host.option, "--user", f"{UID}:{GID}", "--only", "access")

    logs.chmod(0o555)
    assert answer().finding(RULE)["command"] == f"setfacl -R -m u:{UID}:rwX {logs}"
    logs.rmdir()
    assert RULE in answer().report["passed"]


def test_a_credential_is_looked_for_at_its_source(service):
    source = service.file("certs/node.p12")
    service.user.append(f"LoadCredential=store:{source}")
    service.configure(f"{TLS}ssl.keystore.location=/run/credentials/kafka.service/store")
    assert service.passes()
    source.unlink()
    assert service.verdicts() == [("refuse", source)]


def test_java_home_must_hold_a_java(service):
    service.configure(JAVA_HOME=service.home)
    assert service.verdicts() == [("refuse", service.home / "bin/java")]
    service.file("bin/java").chmod(0o755)
    assert service.passes()


def test_a_key_store_must_be_there_and_readable(service):
    store = service.file("certs/node.p12")
    service.configure(f"{TLS}ssl.keystore.location={store}")
    assert service.passes()
    for closed, words in (
        (store, "no permission to read"),
        (store.parent, "no permission to enter"),
    ):
        closed.chmod(0)
        (finding,) = service.findings()
        closed.chmod(0o755)
        assert (finding["subject"], words in finding["message"]) == (str(closed), True)
    store.unlink()
    assert service.verdicts() == [("refuse", store)]
    assert service.ask("restart").finding(RULE)["level"] == "refuse"
    store.mkdir()
    assert service.verdicts() == [("refuse", store)]


def test_a_store_that_no_listener_opens_may_be_gone(service):
    stale = f"ssl.keystore.location={service.home}/stale\n"
    own = f"listener.name.ssl.ssl.keystore.location={service.file('certs/node.p12')}"
    for settings in (stale, TLS + stale + own):
        service.configure(settings)
        assert service.passes()


def test_a_relative_path_starts_at_the_units_working_directory(service, tmp_path):
    service.configure(f"{TLS}ssl.keystore.location=certs/node.p12")
    (tmp_path / "certs").mkdir()
    (tmp_path / "certs/node.p12").touch()
    assert service.verdicts(cwd=tmp_path) == [("refuse", service.home / "certs/node.p12")]
    service.file("certs/node.p12")
    assert service.passes()


def test_a_relative_path_is_not_judged_without_a_unit(service):
    service.configure(f"{TLS}ssl.keystore.location=certs/node.p12")
    (service.host.root / "etc/systemd/system/kafka.service").unlink()
    answer = ask("start", "-c", service.config, *service.host.option, "--only", "access")
    assert RULE in answer.gaps() and RULE not in answer.rules()


@pytest.mark.parametrize(
    ("mode", "settings", "is_opened"),
    [
        (IN_ZOOKEEPER, "", True),
        (IN_KRAFT, "", False),
        (IN_KRAFT, SASL, True),
        (IN_KRAFT, f"{SASL}listener.name.sasl_plaintext.plain.sasl.jaas.config=a required;", False),
    ],
    ids=["zookeeper", "kraft", "sasl", "sasl-in-the-config"],
)
def test_a_jaas_file_counts_where_the_server_opens_it(service, mode, settings, is_opened):
    gone = service.home / "jaas.conf"
    service.configure(settings, mode=mode, KAFKA_OPTS=f"{JAAS}{gone}")
    assert service.verdicts() == ([("refuse", gone)] if is_opened else [])


def test_a_jaas_file_may_be_named_by_a_url(service):
    gone = service.home / "jaas.conf"
    service.configure(KAFKA_OPTS=f"{JAAS}file://{gone}")
    assert service.verdicts() == [("refuse", gone)]
    service.configure(KAFKA_OPTS=f"{JAAS}https://config.example/jaas.conf")
    assert service.verdicts() == []


def test_the_gc_log_goes_into_log_dir(service):
    folder = service.folder("applog")
    service.configure(LOG_DIR=folder)
    assert service.passes()
    folder.chmod(0o555)
    assert service.verdicts() == [("refuse", folder)]
    service.configure(LOG_DIR=folder, KAFKA_GC_LOG_OPTS="-Xlog:gc:stderr")
    assert service.verdicts() == [("warn", folder)]
    service.configure(LOG_DIR=folder, KAFKA_GC_LOG_OPTS="-Xlog:gc:stderr", flags="-daemon")
    assert service.verdicts() == [("refuse", folder)]


def test_log_dir_is_beside_the_scripts_unless_they_were_edited(service):
    (service.home / "logs").chmod(0o555)
    assert service.verdicts() == [("refuse", service.home / "bin/../logs")]
    service.file("bin/kafka-run-class.sh", f"LOG_DIR=/var/log/kafka\n{RUNNER}")
    assert service.verdicts() == []


def test_the_script_makes_log_dir_if_it_may(service):
    parent = service.folder("var")
    service.configure(LOG_DIR=parent / "kafka")
    assert service.passes()
    parent.chmod(0o555)
    (finding,) = service.findings()
    assert (
        finding["command"].startswith("install -d")
        and "no permission to create" in finding["message"]
    )


def test_a_closed_folder_above_the_logs_is_only_opened(service):
    parent = service.folder("var")
    service.configure(LOG_DIR=service.folder("var/kafka"))
    parent.chmod(0)
    (finding,) = service.findings()
    assert finding["command"] == f"setfacl -m u:{UID}:x {parent}"


def test_the_jvm_makes_no_folder_for_a_log(service):
    service.configure(KAFKA_GC_LOG_OPTS=f"-Xlog:gc*:file={service.home}/gc/gc.log:time")
    assert service.verdicts() == [("refuse", service.home / "gc")]
    service.folder("gc")
    assert service.passes()


@pytest.mark.parametrize(("flag", "words"), [("ro", "read-only"), ("noexec", "noexec"), ("rw", "")])
def test_the_temporary_directory_must_take_native_libraries(service, flag, words):
    folder = service.folder("scratch")
    as_root = [] if os.getuid() == 0 else ["--map-root-user"]
    script = f'mount -t tmpfs -o {flag} none {folder} && exec "$@"'
    prefix = ["unshare", *as_root, "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this machine gives no private mount namespace")
    if as_root:
        service.user = ["User=0", "Group=0"]
    service.configure(KAFKA_OPTS=f"-Djava.io.tmpdir={folder}")
    found = [(each["level"], words in each["message"]) for each in service.findings(prefix=prefix)]
    assert found == ([("warn", True)] if words else [])


def test_every_file_of_a_provider_must_be_there(service):
    user = service.file("certs/user", "name=a\n")
    phrase = service.file("certs/phrase", f"word={SECRET}\n")
    service.configure(f"{PROVIDER}my.plugin.login=${{f:{user}:name}} ${{f:{phrase}:word}}")
    assert service.passes()
    assert SECRET not in service.all_that_is_printed()
    phrase.unlink()
    assert service.verdicts() == [("refuse", phrase)]


def test_a_provider_may_name_the_store(service):
    store = service.home / "certs/node.p12"
    names = service.file("certs/names", f"store={store}\npassword={SECRET}\n")
    service.configure(f"{TLS}{PROVIDER}ssl.keystore.location=${{f:{names}:store}}")
    assert service.verdicts() == [("refuse", store)]
    assert SECRET not in service.all_that_is_printed()


def test_a_store_that_only_the_server_can_resolve_is_not_examined(service):
    vault = "config.providers=v\nconfig.providers.v.class=a.VaultProvider\n"
    service.configure(f"{TLS}{vault}ssl.keystore.location=${{v:kafka:store}}")
    answer = service.ask()
    assert RULE in answer.gaps() and RULE not in answer.rules()


@pytest.mark.parametrize("line", [*SWALLOWED, f"my.plugin.pin {SECRET}"])
def test_a_line_that_has_run_into_a_path_stays_secret(service, line):
    service.configure(f"{TLS}ssl.keystore.location=/certs/store\\\n{line}")
    assert SECRET not in service.all_that_is_printed()


def test_what_stands_beside_a_path_stays_secret(service):
    keytab, agent = service.home / "node.keytab", service.home / "agent.jar"
    login = f'a.Krb5LoginModule required useKeyTab=true keyTab="{keytab}" pin="{SECRET}";'
    service.configure(
        f"listeners=SASL_PLAINTEXT://:9092\nlistener.name.sasl_plaintext.gssapi.sasl.jaas.config={login}",
        KAFKA_OPTS=f"-javaagent:{agent}=token:{SECRET} {JAAS}/jaas.conf-Dmy.pin={SECRET}",
    )
    assert service.verdicts() == [("refuse", agent), ("refuse", keytab)]
    assert SECRET not in service.all_that_is_printed()
