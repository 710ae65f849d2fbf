"""--from-env against how the images' start scripts format, and with which cluster id."""

import json
import shutil

import pytest
from in_image import (
    BITNAMI_DATA,
    IMAGES,
    RELEASE,
    blank,
    container,
    start,
    values_of,
    without,
)
from kafkalab.containers import ENTRY_POINTS, ask_entry_point
from kafkalab.gate import ask, run
from kafkalab.nodes import CLUSTER_ID, OTHER_CLUSTER_ID
from kafkalab.releases import K36

APACHE_DEFAULT_ID = "5L6g3nShT-eMCtK--X86sw"


def enter(host, image, env, *options, **keywords):
    return ask_entry_point(host.root, image, env, *RELEASE, *options, **keywords)


# How the entry points format.


@pytest.mark.parametrize("flag", [(), ("-g",)])
@pytest.mark.parametrize("image", IMAGES)
def test_an_entry_point_goes_on_over_formatted_directories(stage, host, image, flag):
    node = stage("kraft", dirs=2).brokers[0]
    assert enter(host, image, container(node, image), "--phase", "kraft", *flag).status == 0


@pytest.mark.parametrize("flag", [(), ("-g",)])
@pytest.mark.parametrize("image", IMAGES)
def test_only_bitnami_formats_a_blank_directory_beside_formatted_ones(stage, host, image, flag):
    node = stage("kraft", dirs=2).brokers[0]
    node.use_dirs(*node.dirs, node.home / "added").dirs[-1].mkdir()
    answer = enter(host, image, container(node, image), "--phase", "kraft", *flag)
    if image == "bitnami":
        assert answer.status == 0
    else:
        assert answer.status == 1
        assert str(node.dirs[-1]) in json.dumps(answer.findings("refuse"))


@pytest.mark.parametrize("image", IMAGES)
def test_a_replaced_volume_would_get_version_1(migrated, host, image):
    env = container(migrated, image)
    assert enter(host, image, env, "--phase", "dual-write").status == 0
    blank(migrated.dirs[0])
    answer = enter(host, image, env, "--phase", "dual-write")
    assert answer.rules() == ["meta.version-blocks-rollback"]
    assert enter(host, image, env, "--phase", "kraft").status == 0


@pytest.mark.parametrize("image", ["confluent", "bitnami"])
def test_a_broker_in_zookeeper_mode_is_not_formatted(stage, host, image):
    broker = stage("migrating").brokers[0]
    assert enter(host, image, container(broker, image), "--phase", "dual-write").status == 0


def test_apaches_image_has_no_zookeeper_mode(stage, host):
    env = container(stage("zk").brokers[0], "apache")
    assert enter(host, "apache", env).rules() == ["meta.format-needs-kraft"]


def test_bitnami_can_be_told_not_to_format(migrated, host):
    env = container(migrated, "bitnami") | {"KAFKA_SKIP_KRAFT_STORAGE_INIT": "true"}
    assert enter(host, "bitnami", env, "--phase", "dual-write").status == 0
    blank(migrated.dirs[0])
    assert enter(host, "bitnami", env, "--phase", "dual-write").rules() == ["meta.unformatted"]


@pytest.mark.parametrize("image", ["apache", "confluent"])
def test_these_images_cannot_run_a_controller_without_static_voters(stage, host, image):
    node = stage("combined", variant="dynamic").brokers[0]
    assert enter(host, image, container(node, image)).rules() == ["meta.format-flags"]


@pytest.mark.parametrize(("voters", "rules"), [("", []), ("1@k1:9093", ["meta.format-flags"])])
def test_bitnami_4_passes_the_initial_controllers(stage, host, voters, rules):
    node = stage("combined", variant="dynamic").brokers[0]
    env = container(node, "bitnami") | {"KAFKA_INITIAL_CONTROLLERS": voters}
    assert ask_entry_point(host.root, "bitnami", env, "--kafka-version", "4.0.1").rules() == rules


@pytest.mark.parametrize(
    ("release", "env", "founds"),
    [("4.0.1", {}, False), ("4.1.1", {}, True), ("4.3.0", {"KAFKA_KRAFT_VERSION": "0"}, False)],
)
def test_bitnami_founds_a_quorum_from_4_1(node, host, release, env, founds):
    """That does not go with static voters."""
    if release == "4.0.1":
        node.with_dynamic_quorum()
    env = container(node, "bitnami") | env
    answer = ask_entry_point(host.root, "bitnami", env, "--kafka-version", release)
    assert answer.rules() == (["meta.format-flags"] if founds else [])


def test_initial_controllers_from_a_command_are_not_judged(node, host):
    env = container(node.with_dynamic_quorum(), "bitnami")
    env["KAFKA_INITIAL_CONTROLLERS_COMMAND"] = "cat /voters"
    answer = ask_entry_point(host.root, "bitnami", env, "--kafka-version", "4.1.1")
    assert "meta.format-flags" in answer.gaps()


def test_bitnami_4_supplies_a_bootstrap_server(node, host):
    env = without(container(node, "bitnami"), "KAFKA_CFG_CONTROLLER_QUORUM_VOTERS")
    assert values_of(host, env)["controller.quorum.bootstrap.servers"] == "localhost:9093"


def test_arguments_of_the_entry_point_are_variables(node, host):
    env = container(node, "apache")
    assert enter(host, "apache", env, arguments=["KAFKA_NODE_ID=2"]).status == 1
    env |= {"KAFKA_NODE_ID": "2", "CLUSTER_ID": OTHER_CLUSTER_ID}
    mended = ["KAFKA_NODE_ID=1", f"CLUSTER_ID={CLUSTER_ID}"]
    assert enter(host, "apache", env, arguments=mended).status == 0


@pytest.mark.parametrize(
    ("image", "variable", "value"),
    [
        ("apache", "KAFKA_ADVERTISED_LISTENERS", "CONTROLLER://c1:9093"),
        ("confluent", "KAFKA_ADVERTISED_LISTENERS", "CONTROLLER://c1:9093"),
        ("confluent", "KAFKA_PORT", "tcp://10.0.0.7:9092"),
    ],
)
def test_the_script_itself_exits_on_some_variables(stage, host, image, variable, value):
    env = container(stage("kraft").controllers[0], image)
    assert enter(host, image, env).status == 0
    script = host.root / ENTRY_POINTS[image]
    result = run("format", "--from-env", *host.option, "--", script, env=env | {variable: value})
    assert (result.stdout, f"exits, because {variable}" in result.stderr) == ("", True)
    # A pod's own command may unset it first.
    assert start(host, env | {"KAFKA_PORT": "tcp://10.0.0.7:9092"}, "--image", image).status == 0


def test_confluent_has_no_cluster_id_of_its_own(node, host):
    env = without(container(node, "confluent"), "CLUSTER_ID")
    assert enter(host, "confluent", env).rules() == ["meta.format-flags"]


def test_bitnami_forgets_the_voters_that_kafka_would_compare(stage, host):
    node = stage("combined", release=K36).brokers[0]
    node.use_dirs(shutil.copytree(node.dirs[0], host.root / BITNAMI_DATA.lstrip("/")))
    node.settings["controller.quorum.voters"] += ",2@k2:9093,3@k3:9093"
    for image, level in (("confluent", "refuse"), ("bitnami", "warn")):
        question = ("--from-env", "--image", image, "--kafka-version", K36, *host.option)
        answer = ask("start", *question, env=container(node, image))
        assert answer.finding("quorum.voters-changed")["level"] == level


# The cluster id.


@pytest.mark.parametrize(
    ("image", "variable", "is_read"),
    [
        ("apache", "CLUSTER_ID", True),
        ("confluent", "CLUSTER_ID", True),
        ("confluent", "KAFKA_KRAFT_CLUSTER_ID", False),
        ("bitnami", "KAFKA_KRAFT_CLUSTER_ID", True),
        ("bitnami", "KAFKA_CLUSTER_ID", True),
        ("bitnami", "CLUSTER_ID", False),
    ],
)
def test_each_image_has_its_variable_for_the_cluster_id(node, host, image, variable, is_read):
    answer = enter(host, image, container(node, image) | {variable: OTHER_CLUSTER_ID})
    assert answer.rules() == (["meta.cluster-id-mismatch"] if is_read else [])


def test_apache_falls_back_on_an_id_of_its_own(node, host):
    env = without(container(node, "apache"), "CLUSTER_ID") | {"KAFKA_CLUSTER_ID": CLUSTER_ID}
    answer = enter(host, "apache", env)
    assert APACHE_DEFAULT_ID in answer.finding("meta.cluster-id-mismatch")["message"]
    node.meta().write_text(node.meta().read_text().replace(CLUSTER_ID, APACHE_DEFAULT_ID))
    assert enter(host, "apache", env).status == 0


def test_bitnami_reads_the_id_from_a_file(node, host):
    host.write("secrets/id", OTHER_CLUSTER_ID + "\n")
    env = container(node, "bitnami") | {"KAFKA_KRAFT_CLUSTER_ID_FILE": "/secrets/id"}
    assert enter(host, "bitnami", env).rules() == ["meta.cluster-id-mismatch"]


def test_bitnami_keeps_the_id_of_its_volume(node, host):
    node.use_dirs(shutil.copytree(node.dirs[0], host.root / BITNAMI_DATA.lstrip("/")))
    env = container(node, "bitnami") | {"KAFKA_KRAFT_CLUSTER_ID": OTHER_CLUSTER_ID}
    assert enter(host, "bitnami", env).status == 0
    assert start(host, env).status == 0
