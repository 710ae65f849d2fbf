"""The effective config: what Kafka reads, misreads and rejects."""

from .. import faults as f
from ..nodes import FLAG
from ..releases import K28, K36, K39, K44
from ..scenario import each

FROM_36 = (K36, K39, K44)
PROVIDERS = "org.apache.kafka.common.config.provider"


def log_dirs_by_override(node):
    node.overrides.append(f"log.dirs={node.dirs[0]}")
    node.set({"log.dirs": node.home / "overridden"})


def log_dirs_from_file(node):
    (node.home / "site.properties").write_text(f"dirs={node.dirs[0]}\n")
    node.set(
        {
            "config.providers": "site",
            "config.providers.site.class": f"{PROVIDERS}.FileConfigProvider",
        }
    )
    node.set({"log.dirs": f"${{site:{node.home}/site.properties:dirs}}"})


def log_dirs_from_environment(node):
    node.environment["LAB_DIRS"] = str(node.dirs[0])
    node.set(
        {
            "config.providers": "env",
            "config.providers.env.class": f"{PROVIDERS}.EnvVarConfigProvider",
        }
    )
    node.set({"log.dirs": "${env:LAB_DIRS}"})


def bom_before(key):
    def edit(text):
        line = next(line for line in text.splitlines(keepends=True) if line.startswith(key))
        return "\ufeff" + line + text.replace(line, "")

    return f.config_text(edit)


# fmt: off
SCENARIOS = [
    *each("combined", "crlf-colons-and-spaces",
          f.config_text(lambda text: text.replace("=", " : ").replace("\n", "  \r\n"))),
    *each("combined", "continued-line", f.config_text(lambda text: text.replace("log.dirs=", "log.dirs=\\\n    "))),
    *each("combined", "last-duplicate-wins", f.config_text(lambda text: "log.dirs=/nowhere\nnode.id=9\n" + text)),
    *each("combined", "singular-log-dir", f.setting({"log.dirs": None, "log.dir": "{dirs}"})),
    *each("combined", "ignored-log-dir", f.setting({"log.dir": "{home}/unused"}), warns="config.ignored-key"),
    *each("combined", "override", log_dirs_by_override),
    *each("combined", "file-provider", log_dirs_from_file),
    *each("combined", "environment-provider", log_dirs_from_environment, only=FROM_36),
    *each("combined", "broker-id-for-node-id", f.setting({"node.id": None, "broker.id": 1}), only=FROM_36),
    *each("combined", "roles-in-other-order", f.setting({"process.roles": "controller , broker"})),
    *each("combined", "trailing-comma", f.setting({"log.dirs": "{dirs},"}), refuses={(K44,): "config.invalid-value"}),
    *each("zk-broker", "empty-log-dirs", f.setting({"log.dirs": ""}), refuses="config.invalid-value"),
    *each("zk-broker", "comment-after-log-dirs", f.setting({"log.dirs": "{dirs} # the data"}),
          warns="config.misread-value", refuses="meta.data-elsewhere"),
    *each("zk-broker", "quoted-log-dirs", f.setting({"log.dirs": '"{dirs}"'}),
          warns="config.misread-value", refuses="meta.data-elsewhere"),
    *each("zk-broker", "log-dir-loses-to-log-dirs", f.setting({"log.dir": "{dirs}", "log.dirs": "{home}/tmp/logs"}),
          warns="config.ignored-key", refuses="meta.data-elsewhere"),
    *each("combined", "bom-before-node-id", bom_before("node.id"), warns="config.ignored-key",
          refuses="config.missing-setting"),
    *each("combined", "comment-after-node-id", f.setting({"node.id": "1 # first"}), refuses="config.invalid-value"),
    *each("combined", "comment-after-retention", f.setting({"log.retention.hours": "168 # a week"}),
          refuses="config.misread-value"),
    *each("zk-broker", "quoted-boolean", f.setting({"delete.topic.enable": '"true"'}), refuses="config.misread-value"),
    *each("combined", "quoted-rack", f.setting({"broker.rack": '"1"'}), only=(K39,)),
    *each("combined", "ids-differ", f.setting({"broker.id": 2}), only=FROM_36, refuses="config.id-conflict"),
    *each("combined", "unknown-role", f.setting({"process.roles": "broker,controler"}), refuses="config.invalid-value"),
    *each("combined", "id-not-among-voters", f.setting({"controller.quorum.voters": "2@127.0.0.1:19001"}),
          refuses="config.voter-id-conflict"),
    *each("broker", "id-among-voters",
          f.setting({"controller.quorum.voters": "100@127.0.0.1:19100,1@127.0.0.1:19001"}),
          only=FROM_36, refuses="config.voter-id-conflict"),
    *each("broker", "no-quorum", f.setting({"controller.quorum.voters": None}), refuses="config.missing-setting"),
    *each("combined", "no-controller-listener", f.setting({"controller.listener.names": None}),
          refuses="config.missing-setting"),
    *each("migrating-broker", "no-quorum", f.setting({"controller.quorum.voters": None}),
          refuses="config.missing-setting"),
    *each("migrating-broker", "flag-is-no-boolean", f.setting({FLAG: "yes"}), refuses="config.invalid-value"),
    *each("migration-controller", "no-zookeeper-connect", f.setting({"zookeeper.connect": None}),
          refuses="config.missing-setting"),
    *each("zk-broker", "leftover-controller-listener", f.setting({"controller.listener.names": "CONTROLLER"}),
          refuses={(K36, K39): "config.forbidden-setting"}),
    *each("combined", "zookeeper-config", lambda node: node.as_zookeeper_broker(), f.meta_version(0), only=(K44,),
          refuses="config.no-zookeeper-mode"),
    *each("zk-broker", "space-after-the-authorizers-flag",
          f.setting({"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer",
                     "allow.everyone.if.no.acl.found": "true "}), refuses={(K28,): "config.misread-value"}),
    *each("zk-broker", "flag-before-it-existed", f.setting({FLAG: "true"}), only=(K28,)),
]
