"""The config that each move gives a node, and what is left of it when one edit is forgotten."""

from ..nodes import FLAG, ZOOKEEPER

PROTOCOL = "inter.broker.protocol.version"
AUTHORIZER = "authorizer.class.name"
ZOOKEEPER_AUTHORIZER = "kafka.security.authorizer.AclAuthorizer"
KRAFT_AUTHORIZER = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
PASSWORD_SECRET = "password.encoder.secret"
TOKEN_KEY = "delegation.token.secret.key"
LISTENER_MAP = "listener.security.protocol.map"
SECRETS = {PASSWORD_SECRET: "the-password-secret", TOKEN_KEY: "the-token-key"}
REGISTRATION_SECONDS = 25

# Long enough for a loaded machine, and for an idle cluster to cost next to nothing.
TIMERS = {
    "broker.heartbeat.interval.ms": 400,
    "broker.session.timeout.ms": 5000,
    "controller.quorum.election.backoff.max.ms": 300,
    "controller.quorum.fetch.timeout.ms": 4000,
    "initial.broker.registration.timeout.ms": REGISTRATION_SECONDS * 1000,
    "controlled.shutdown.retry.backoff.ms": 100,
    "replica.fetch.backoff.ms": 200,
    "auto.leader.rebalance.enable": "false",
    "background.threads": 1,
    "num.io.threads": 1,
    "log.cleaner.enable": "false",
    "password.encoder.iterations": 1024,
}

# For each slip, the keys that stay as they were before the move.
UNEDITED = {
    "listener-map": (LISTENER_MAP,),
    "voters": ("controller.quorum.voters",),
    "listener-names": ("controller.listener.names",),
    "listener-names-removal": ("controller.listener.names",),
    "authorizer-swap": (AUTHORIZER,),
    "zookeeper-removal": ("zookeeper.connect",),
    "protocol": (PROTOCOL,),
    "protocol-removal": (PROTOCOL,),
}
# And what a new controller gets wrong.
MISWRITTEN = {
    "flag": {FLAG: None, "zookeeper.connect": None},
    "password-secret": {PASSWORD_SECRET: None},
    "same-password-secret": {PASSWORD_SECRET: "another-password-secret"},
    "token-key": {TOKEN_KEY: None},
    "chroot": {"zookeeper.connect": ZOOKEEPER},
    "authorizer": {AUTHORIZER: None},
    "inter-broker-listener": {
        "inter.broker.listener.name": "INSIDE",
        LISTENER_MAP: "INSIDE:PLAINTEXT,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    },
}


def mode_of(node):
    """A broker is plain, flagged or kraft. A controller is flagged or final."""
    flagged = node.settings.get(FLAG) == "true"
    if node.roles == "broker":
        return "kraft"
    return "flagged" if flagged else "final" if node.roles else "plain"


def configure(node, mode, slip=""):
    stage, before = node.world, dict(node.settings)
    layout = stage.layout
    if node in stage.controllers:
        node.as_controller(migrating=mode == "flagged")
    elif mode == "kraft":
        node.as_kraft_broker()
    else:
        node.as_zookeeper_broker(migrating=mode == "flagged")
        node.set({PROTOCOL: stage.protocol or None, "zookeeper.session.timeout.ms": 18000})
    if mode == "plain":
        node.set({LISTENER_MAP: "PLAINTEXT:PLAINTEXT"})
    node.set(TIMERS)
    if layout.authorizer:
        name = KRAFT_AUTHORIZER if node.roles else ZOOKEEPER_AUTHORIZER
        node.set({AUTHORIZER: name, "super.users": "User:ANONYMOUS"})
    wanted = {PASSWORD_SECRET: layout.password, TOKEN_KEY: layout.token}
    node.set({key: SECRETS[key] for key in SECRETS if wanted[key]})
    node.set({key: before.get(key) for key in UNEDITED.get(slip, ())})
    return node.set(MISWRITTEN.get(slip, {}))
