"""Files beside the data: the gate refuses where the real server exits, and nowhere else."""

import json
import re
import ssl
import struct
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from kafkalab import other_paths as p
from kafkalab.client import ClientError, wait_until
from kafkalab.client import ask as kafka
from kafkalab.images import Image
from kafkalab.nodes import ZooKeeperNode
from kafkalab.releases import K39, K44
from kafkalab.world import World

RULE = "access.path-unusable"
SECURITY = "org.apache.kafka.common.security"
JMX = "-Dcom.sun.management.jmxremote"
JAAS = "-Djava.security.auth.login.config={}/jaas.conf"
SECURE_PORT = "127.0.0.1:2281"


def listener(protocol):
    """A combined node with one more listener, named OUTER."""
    return {
        "listeners": "PLAINTEXT://127.0.0.1:9001,CONTROLLER://127.0.0.1:19001,OUTER://127.0.0.1:9443",
        "listener.security.protocol.map": f"PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,OUTER:{protocol}",
    }


def stores(prefix="", folder="{}", key="keystore", trust="truststore"):
    settings = {}
    for store, name in ((key, "keys.p12"), (trust, "trust.p12")):
        settings[f"{prefix}ssl.{store}.location"] = f"{folder}/{name}"
        settings[f"{prefix}ssl.{store}.password"] = p.PASSWORD
    return settings


def zookeeper_stores(kind="", folder="{}"):
    return stores("", folder, f"{kind}keyStore", f"{kind}trustStore")


def sasl(mechanism, login=None, protocol="SASL_PLAINTEXT"):
    settings = listener(protocol) | {"sasl.enabled.mechanisms": mechanism}
    key = f"listener.name.outer.{mechanism.lower()}.sasl.jaas.config"
    return settings | ({key: login} if login else {})


def kerberos(keytab):
    return (
        "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true "
        f'serviceName="kafka" keyTab="{keytab}" principal="kafka/localhost@LAB";'
    )


TLS = listener("SSL") | stores()
PEM = listener("SSL") | {"ssl.keystore.type": "PEM", "ssl.keystore.location": "{}/keys.pem"}
CONTROLLER_TLS = {
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:SSL",
    **stores("listener.name.controller."),
}
NO_KDC = "-Djava.security.krb5.realm=LAB -Djava.security.krb5.kdc=127.0.0.1"
OAUTH = sasl(
    "OAUTHBEARER",
    f'{SECURITY}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="a";',
)
JWKS = OAUTH | {
    "listener.name.outer.oauthbearer.sasl.server.callback.handler.class": (
        f"{SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler"
    ),
    "sasl.oauthbearer.jwks.endpoint.url": "file:{}/jwks.json",
    "sasl.oauthbearer.expected.audience": "lab",
    "sasl.oauthbearer.expected.issuer": "lab",
}
PROVIDED = TLS | {
    "config.providers": "file",
    "config.providers.file.class": "org.apache.kafka.common.config.provider.FileConfigProvider",
    "ssl.keystore.password": "${file:{}/secrets.properties:password}",
}
TO_ZOOKEEPER = {
    "zookeeper.connect": SECURE_PORT,
    "zookeeper.ssl.client.enable": "true",
    "zookeeper.clientCnxnSocket": "org.apache.zookeeper.ClientCnxnSocketNetty",
    **stores("zookeeper."),
}
ZOOKEEPER_TLS = {
    "secureClientPortAddress": "127.0.0.1",
    "secureClientPort": 2281,
    "serverCnxnFactory": "org.apache.zookeeper.server.NettyServerCnxnFactory",
    "ssl.clientAuth": "none",
    **zookeeper_stores(),
}
QUORUM_TLS = {"sslQuorum": "true", **zookeeper_stores("quorum.")}
JMX_PORT = f"{JMX}.port=9999 {JMX}.host=127.0.0.1 {JMX}.ssl=false"
JMX_FILES = f"{JMX}.password.file={{}}/jmx.password {JMX}.access.file={{}}/jmx.access"
JMX_WITH_FILES = {"KAFKA_JMX_OPTS": f"{JMX_PORT} {JMX_FILES}"}
STALE = "{}/stale"
APPLOG = {"LOG_DIR": "{}/applog"}
TMPDIR = "-Djava.io.tmpdir={}/tmp"


def codecs_that_fail(node):
    """The broker compresses what it is sent, as it unpacks what a producer has compressed."""
    failed = set()
    for codec in ("gzip", "lz4", "snappy", "zstd"):
        node.world.create_topic(codec, "1", f"compression.type={codec}")
        try:
            kafka("produce", node.address, codec, 0, 0, 1)
        except ClientError:
            failed.add(codec)
    return failed


def compressed_writes_fail(node):
    failed = codecs_that_fail(node)
    assert failed in (set(), {"snappy", "zstd"})
    return bool(failed)


def nothing_is_logged(node):
    return "Kafka Server started" not in node.world.running[node.name].log()


def heap_dump_is_lost(node):
    server = node.world.running[node.name]
    with p.connect(node.address) as connection:
        connection.sendall(struct.pack(">i", 900_000_000))  # a request larger than the heap
        ending = wait_until(
            lambda: re.search("Heap dump file created|Unable to create", server.log()), "the dump"
        )
    return ending[0] == "Unable to create"


def handshake_fails(node):
    context = ssl.create_default_context(cafile=node.files / "certificate.pem")
    try:
        with context.wrap_socket(p.connect(SECURE_PORT, 20), server_hostname="127.0.0.1"):
            return False
    except (ssl.SSLError, ConnectionError):
        return True


@dataclass(frozen=True)
class Case:
    title: str
    fault: Callable | None = None
    file: str = ""
    logs: str = ""  # what the real server says of it
    settings: dict = field(default_factory=dict)
    options: str = ""
    environment: dict = field(default_factory=dict)
    cluster: str = "combined"
    variant: str = ""
    release: object = K39
    peer: dict = field(default_factory=dict)  # the settings of its ZooKeeper or controller
    symptom: Callable | None = None
    logs_once_mended: str = ""  # where the start then needs what the lab lacks


NO_STORE, NO_GC_LOG = "Failed to load SSL keystore", "Error opening log file"

# fmt: off
EXITS = [
    Case("key-store-gone", p.gone, "keys.p12", NO_STORE, TLS),
    Case("key-store-gone-newest", p.gone, "keys.p12", NO_STORE, TLS, release=K44),
    Case("trust-store-with-no-client-auth", p.roots, "trust.p12", NO_STORE, TLS),
    Case("pem-link-dangles", p.dangling, "keys.pem", "Failed to load PEM SSL keystore", PEM),
    Case("store-of-a-sasl-listener-in-a-closed-folder", p.folder_closed, "keys.p12", NO_STORE,
         sasl("PLAIN", p.PLAIN_LOGIN, "SASL_SSL") | stores("listener.name.outer.")),
    Case("relative-store-where-the-prefix-is-upper-case", p.gone, "keys.p12", NO_STORE,
         listener("SSL") | stores(folder="files") | {"listener.name.OUTER.ssl.keystore.location": "{}/trust.p12"}),
    Case("brokers-store-for-the-controller", p.gone, "keys.p12", NO_STORE, CONTROLLER_TLS,
         cluster="kraft", peer=CONTROLLER_TLS),
    Case("brokers-store-for-zookeeper", p.gone, "trust.p12", "Failed to create TrustManager",
         TO_ZOOKEEPER, cluster="zk", peer=ZOOKEEPER_TLS),
    Case("jaas-of-a-sasl-listener", p.roots, "jaas.conf", "Configuration Error", sasl("PLAIN"), JAAS),
    Case("jaas-of-a-zookeeper-broker-without-sasl", p.gone, "jaas.conf", "Exception while loading Zookeeper JAAS",
         options=JAAS, cluster="zk"),
    Case("keytab", p.gone, "node.keytab", "the client is being asked for a password",
         sasl("GSSAPI", kerberos("{}/node.keytab")), NO_KDC, logs_once_mended="PortUnreachable|Port Unreachable"),
    Case("jwks", p.gone, "jwks.json", "jwks.json.* doesn't exist", JWKS),
    Case("jwks-newest", p.roots, "jwks.json", "jwks.json.* read permission", JWKS,
         "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=file:{}/jwks.json", release=K44),
    Case("password-from-a-provider", p.roots, "secrets.properties", "Could not read properties from file", PROVIDED),
    Case("log-dir", p.roots, "applog", NO_GC_LOG, environment=APPLOG),
    Case("log-dir-read-only", p.mounted("ro"), "applog", NO_GC_LOG, environment=APPLOG),
    Case("log-dir-cannot-be-made", p.gone_from_roots_folder, "applog", NO_GC_LOG, environment=APPLOG),
    Case("log-dir-in-a-closed-folder", p.folder_closed, "applog", NO_GC_LOG, environment=APPLOG),
    Case("gc-folder-gone", p.gone, "gc", NO_GC_LOG,
         environment={"KAFKA_GC_LOG_OPTS": "-Xlog:gc*:{}/gc/gc.log:time:filecount=2,filesize=1M"}),
    Case("gc-folder-gone-old-option", p.gone, "gc", NO_GC_LOG, options="-Xloggc:{}/gc/gc.log"),
    Case("gc-log-of-root-with-no-rotation", p.roots, "gc/gc.log", NO_GC_LOG,
         options="-Xlog:gc:file={}/gc/gc.log::filecount=0"),
    Case("agent", p.roots, "agent.jar", "Error opening zip file", options="-javaagent:{}/agent.jar=port=1"),
    Case("argument-file", p.gone, "empty", "could not open", options="@{}/empty"),
    Case("options-file", p.roots, "empty", "Could not open options file", options="-XX:VMOptionsFile={}/empty"),
    Case("flags-file", p.gone, "empty", "Could not open settings file", options="-XX:Flags={}/empty"),
    Case("management-file", p.gone, "empty", "Config file not found", options="-Dcom.sun.management.config.file={}/empty"),
    Case("jmx-password-open-to-all", p.readable_by_all, "jmx.password", "read access must be restricted",
         environment=JMX_WITH_FILES),
    Case("jmx-access-file", p.gone, "jmx.access", "Access file not found", environment=JMX_WITH_FILES),
    Case("zookeeper-jaas", p.gone, "jaas.conf", "No JAAS configuration section named", options=JAAS, cluster="zookeeper"),
    Case("zookeeper-log-dir", p.roots, "applog", NO_GC_LOG, environment=APPLOG, cluster="zookeeper"),
]

SNAPPY_SNAPSHOTS = [
    Case("snappy-by-the-config", settings={"snapshot.compression.method": "snappy"}, options=TMPDIR, cluster="zookeeper"),
    Case("snappy-from-earlier-runs", options=TMPDIR, cluster="zookeeper", variant="snappy"),
]

FAILS_LATER = [
    Case("tmpdir-read-only", p.mounted("ro"), "tmp", "Read-only file system", options=TMPDIR,
         symptom=compressed_writes_fail),
    Case("tmpdir-noexec", p.mounted("noexec"), "tmp", "failed to map segment", options=TMPDIR,
         symptom=compressed_writes_fail),
    Case("tmpdir-noexec-newest", p.mounted("noexec"), "tmp", "failed to map segment", options=TMPDIR, release=K44,
         symptom=compressed_writes_fail),
    Case("log4j", p.gone, "log4j.properties", "Could not read configuration file",
         options="-Dlog4j.configuration=file:{}/log4j.properties", symptom=nothing_is_logged),
    Case("heap-dump", p.roots, "dumps", "Unable to create", {"socket.request.max.bytes": 1_000_000_000},
         "-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath={}/dumps", symptom=heap_dump_is_lost),
    Case("zookeeper-client-store", p.gone, "keys.p12", "keys.p12", ZOOKEEPER_TLS, cluster="zookeeper",
         symptom=handshake_fails),
]

UNUSED_STORES = stores(folder=STALE) | stores("listener.name.outer.", STALE) | stores("zookeeper.", STALE) | {
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,OUTER:SSL",
    "zookeeper.ssl.client.enable": "true",
}
OVERRIDDEN = OAUTH | listener("SASL_SSL") | stores(folder=STALE) | stores("listener.name.outer.") | {
    "sasl.jaas.config": kerberos(STALE),
    "listener.name.outer.gssapi.sasl.jaas.config": kerberos(STALE),
    "sasl.oauthbearer.jwks.endpoint.url": f"file:{STALE}",
    "sasl.oauthbearer.token.endpoint.url": f"file:{STALE}",
}
STALE_JAAS = f"-Djava.security.auth.login.config={STALE}"
STALE_JMX = f"{JMX}.password.file={STALE} {JMX}.access.file={STALE}"

HARMLESS = [
    Case("no-listener-needs-them", settings=UNUSED_STORES, options=f"{STALE_JAAS} {JMX} {STALE_JMX}"),
    Case("no-listener-needs-them-newest", settings=UNUSED_STORES, options=STALE_JAAS, release=K44),
    Case("the-listener-has-its-own", settings=OVERRIDDEN, options=STALE_JAAS),
    Case("the-listener-has-its-own-newest", settings=OVERRIDDEN, options=STALE_JAAS, release=K44),
    Case("jvm-does-without", p.roots, "gc/gc.log", environment={"LOG_DIR": "{}/applog/not/yet"},
         options=f"-Xlog:gc:file={{}}/gc/gc.log -Xlog:safepoint:stderr -Xloggc:{STALE}/gc.log -Xloggc:{{}}/gc/%p.log "
                 f"{JMX_PORT} {JMX}.authenticate=false {STALE_JMX} -Xbootclasspath/a:{STALE} -XX:HeapDumpPath={STALE}/heap"),
    Case("gc-log-of-its-own-in-a-folder-of-root", p.roots, "gc", options="-Xlog:gc:file={}/gc/gc.log"),
    Case("codecs-have-their-own-folder", p.mounted("noexec"), "tmp", symptom=codecs_that_fail,
         options=f"{TMPDIR} -Dorg.xerial.snappy.tempdir={{}}/native/snappy -DZstdTempFolder={{}}/native"),
    Case("zookeeper-broker-without-tls", settings=stores("zookeeper.", STALE), cluster="zk"),
    Case("zookeeper-without-tls", p.mounted("ro,noexec"), "tmp", options=TMPDIR, cluster="zookeeper",
         settings=zookeeper_stores(folder=STALE) | zookeeper_stores("quorum.", STALE) | {"sslQuorum": "true"}),
]

DYNAMIC_STORE = Case("dynamic", cluster="zk",
                     settings=TLS | {"listeners": "PLAINTEXT://127.0.0.1:9001,OUTER://127.0.0.1:9443"})
# fmt: on


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.title)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    return p.make_originals(tmp_path_factory.mktemp("originals"))


@pytest.fixture
def root():
    """pytest's own folders are closed to the service's user."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def node(case, root, originals):
    """The case's node, still sound, with its peer running."""
    with Image(case.cluster, variant=case.variant).unpack(root, case.release) as world:
        *peers, node = world.nodes
        for peer in peers:
            p.configure(peer, originals, case.peer)
            world.start(peer)
        p.configure(node, originals, case.settings, case.options, case.environment)
        yield node


def assert_says_nothing(node):
    answer = p.ask_start(node)
    assert answer.status == 0 and RULE not in answer.rules("warn"), answer
    assert RULE not in answer.gaps()


def finding_about(node, path, level):
    answer = p.ask_start(node)
    assert answer.rules() == ([RULE] if level == "refuse" else []), answer
    (finding,) = (each for each in answer.findings(level) if each["rule"] == RULE)
    assert str(path) in f"{finding['subject']} {finding['message']}", answer
    return finding


def log_of(node):
    return node.world.running[node.name].log()


def assert_logged(node, pattern):
    assert re.search(pattern, log_of(node)), log_of(node)[-3000:]


def assert_whole(node):
    assert p.comes_up(node), log_of(node)[-3000:]
    if node.world.brokers:
        assert node.world.missing_records() == 0


@each(EXITS)
def test_it_refuses_where_the_server_exits(case, node):
    assert_says_nothing(node)
    path = node.files / case.file
    case.fault(node, path)
    finding = finding_about(node, path, "refuse")
    assert not p.comes_up(node)
    assert_logged(node, case.logs)

    p.follow_remedy(node, finding, path)
    assert_says_nothing(node)
    if case.logs_once_mended:
        assert not p.comes_up(node)
        assert_logged(node, case.logs_once_mended)
    else:
        assert_whole(node)


@each(FAILS_LATER)
def test_it_warns_where_something_fails_later(case, node):
    assert_says_nothing(node)
    path = node.files / case.file
    case.fault(node, path)
    finding = finding_about(node, path, "warn")
    assert_whole(node)
    assert case.symptom(node)
    assert_logged(node, case.logs)

    node.world.stop(node)
    p.follow_remedy(node, finding, path)
    assert_says_nothing(node)
    assert_whole(node)
    assert not case.symptom(node)


@each(HARMLESS)
def test_it_says_nothing_of_a_path_that_does_no_harm(case, node):
    if case.fault:
        case.fault(node, node.files / case.file)
    assert_says_nothing(node)
    assert_whole(node)
    assert not (case.symptom and case.symptom(node))


@each(SNAPPY_SNAPSHOTS)
def test_zookeeper_never_serves_without_its_native_library(case, node):
    path = node.files / "tmp"
    p.mounted("noexec")(node, path)
    finding = finding_about(node, path, "refuse")
    p.launch(node)
    wait_until(
        lambda: re.search(r"main\] died.*\n.*failed to map segment", log_of(node)), "its end"
    )
    assert not p.serves(node)

    node.world.kill(node)
    p.follow_remedy(node, finding, path)
    assert_says_nothing(node)
    assert_whole(node)


def test_a_member_without_its_quorum_store_cannot_join(root, originals):
    with World(root, K39) as world:
        peer, node = (ZooKeeperNode(world, f"zookeeper{n}", n).join([1, 2]) for n in (1, 2))
        for member in (peer, node):
            member.data.mkdir(parents=True)
            (member.data / "myid").write_text(f"{member.id}\n")
            p.configure(member, originals, QUORUM_TLS)
        path = node.files / "keys.p12"
        p.gone(node, path)
        finding = finding_about(node, path, "refuse")
        p.launch(peer)
        p.launch(node)
        wait_until(lambda: log_of(node).count("Notification time out") >= 4, "four elections")
        assert_logged(node, "Failed to create KeyManager")
        assert not p.serves(node)

        world.kill(node)
        p.follow_remedy(node, finding, path)
        assert_says_nothing(node)
        assert_whole(node)


@each([DYNAMIC_STORE])
def test_a_store_that_zookeeper_replaces_needs_a_waiver(case, node):
    path = node.files / "keys.p12"
    renewed = path.rename(node.files / "renewed.p12")
    dynamic = {"version": 1, "config": {"listener.name.outer.ssl.keystore.location": str(renewed)}}
    kafka("zk-put", node.world.zookeeper_connect, "/config/brokers/1", json.dumps(dynamic))
    finding_about(node, path, "refuse")
    assert p.ask_start(node, "--waive", RULE).status == 0
    assert_whole(node)
