"""Asks the program as it is asked inside a container image."""

import json
import shutil

from kafkalab.containers import variables
from kafkalab.gate import ask, run
from kafkalab.nodes import CLUSTER_ID

RELEASE = ("--kafka-version", "3.9.2")
IMAGES = ("apache", "confluent", "bitnami")
ID_VARIABLE = {
    "apache": "CLUSTER_ID",
    "confluent": "CLUSTER_ID",
    "bitnami": "KAFKA_KRAFT_CLUSTER_ID",
}
CONFLUENT_DATA, BITNAMI_DATA = "/var/lib/kafka/data", "/bitnami/kafka/data"


def config_of(host, env, image=None):
    named = ("--image", image) if image else ()
    result = run("inspect", "--from-env", *named, *host.option, "-o", "json", env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["config"]


def values_of(host, env, image=None):
    return config_of(host, env, image)["values"]


def start(host, env, *options):
    return ask("start", "--from-env", *host.option, *RELEASE, *options, env=env)


def container(node, image):
    env = variables(node.settings, image) | {ID_VARIABLE[image]: CLUSTER_ID}
    if node.roles != "controller":
        env |= variables({"advertised.listeners": f"PLAINTEXT://{node.address}"}, image)
    return env


def without(env, name):
    return {key: value for key, value in env.items() if key != name}


def blank(directory):
    shutil.rmtree(directory)
    directory.mkdir()
