"""Generated configs: the gate must refuse exactly those that the release's own parser rejects."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from kafkalab.ensemble import run_as
from kafkalab.gate import ask
from kafkalab.nodes import ZooKeeperNode
from kafkalab.releases import K39, ZOOKEEPERS
from kafkalab.world import World

COUNT = 1000
MULTI_ADDRESS = "-Dzookeeper.multiAddress.enabled=true"
# fmt: off
MEMBERS = [
    "H:2888", "H", "", "H:2888:2888", "H:2888:3888 ", "H:2888:70000", "H:2888:x", "H:2888:3888:", "H:2888:3888:observer",
    "H:2888:3888:Participant", "H:2888:3888:participant ", "H:2888:3888:voter", "H:2888:observer", "H:2888:3888:observer:x",
    "H:2888:3888;2181", "H:2888:3888;2182", "H:2888:3888;", "H:2888:3888;x", "H:2888:3888;H:2181", "H:2888:3888;H:1:2",
    "H:2888:3888;2181;2182", "H:2888:3888:observer;2181", "[::1]:2888:3888", "[::1]:2888", "[::1:2888:3888", "::1:2888:3888",
    "[::1]:2888:3888;[::1]:2181", "H:2888:3888|127.0.0.2:2888:3888", "H:2888:3888|127.0.0.2:2888", "H:2888:3888 # one",
    "H:2888:3888:observer|127.0.0.2:2888:3888:participant", "H:2888:3888:observer|127.0.0.2:2888:3888",
]
NUMBERS = [
    "clientPort", "secureClientPort", "tickTime", "initLimit", "syncLimit", "maxClientCnxns", "minSessionTimeout",
    "maxSessionTimeout", "electionAlg", "autopurge.purgeInterval", "autopurge.snapRetainCount", "quorum.cnxn.threads.size",
    "observerMasterPort", "clientPortListenBacklog", "connectToLearnerMasterLimit", "jvm.pause.sleep.time.ms", "snapCount",
    "multiAddress.reachabilityCheckTimeoutMs",
]
FLAGS = [
    "standaloneEnabled", "localSessionsEnabled", "quorumListenOnAllIPs", "syncEnabled", "sslQuorum", "portUnification",
    "jvm.pause.monitor", "multiAddress.enabled", "quorum.auth.enableSasl", "quorum.auth.learnerRequireSasl",
    "quorum.auth.serverRequireSasl",
]
OTHERS = [
    {"peerType": "observer"}, {"peerType": "voter"}, {"clientPortAddress": "H"}, {"secureClientPortAddress": "H"},
    {"clientPortAddress": "H", "clientPort": None}, {"clientPortAddress": "H", "clientPort": "0"}, {"server.one": "H:1:2"},
    {"group.1": "1:2:3"}, {"group.1": "1"}, {"group.1": "1:2", "group.2": "3"}, {"group.1": "1:2:3", "group.2": "3"},
    {"group.1": "1,2,3"}, {"group.1": "1:2:3 "}, {"group.1": "1:2:3", "weight.3": "0"}, {"weight.1": "2"}, {"weight.1": "x"},
    {"groups": "1"}, {"version": "100000000"}, {"standaloneEnabled": "false"}, {"dataDir": None},
]
# fmt: on


def one_change(chance):
    return chance.choice(
        [
            {f"server.{chance.randint(1, 3)}": chance.choice(MEMBERS)},
            {f"server.{chance.randint(1, 3)}": chance.choice(MEMBERS)},
            {chance.choice(NUMBERS): chance.choice(["0", "3", "70000", "-1", "2s", "", None])},
            {chance.choice(FLAGS): chance.choice(["true", "FALSE", "yes", ""])},
            chance.choice(OTHERS),
        ]
    )


def write_config(node, chance):
    members = range(1, chance.choice([1, 2, 3, 4, 4, 4]))
    settings = {"dataDir": node.data, "dataLogDir": node.txn, "clientPort": 2181}
    settings |= {"initLimit": 10, "syncLimit": 5}
    settings |= {f"server.{n}": "H:2888:3888" for n in members}
    for _ in range(chance.choice([1, 1, 2])):
        settings |= one_change(chance)
    lines = [f"{k}={v}\n".replace("H", "127.0.0.1") for k, v in settings.items() if v is not None]
    if chance.random() < 0.3:
        kinds = ("server.", "group", "weight", "version")
        moved = [line for line in lines if line.startswith(kinds) and chance.random() < 0.95]
        dynamic = node.home / "members"
        dynamic.write_text("".join(moved))
        lines = [line for line in lines if line not in moved] + [f"dynamicConfigFile={dynamic}\n"]
        return "".join(lines), "".join(moved)
    return "".join(lines), ""


@pytest.mark.parametrize("options", ["", MULTI_ADDRESS])
@pytest.mark.parametrize("release", ZOOKEEPERS)
def test_the_gate_refuses_what_the_parser_rejects(release, options, tmp_path):
    node = ZooKeeperNode(World(tmp_path, K39))
    run_as(node, release, options)
    node.data.mkdir()
    (node.data / "myid").write_text("1\n")
    chance = random.Random(f"{release}{options}")
    parser = subprocess.Popen(
        [
            *("java", "-XX:TieredStopAtLevel=1", f"-Djdk.net.hosts.file={os.devnull}"),
            *options.split(),
            *("-cp", f"{ZOOKEEPERS[release].home}/libs/*"),
            Path(__file__).with_name("ZooKeeperParser.java"),
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    rejected, disagreements = 0, []
    with parser:
        for _ in range(COUNT):
            text, dynamic = write_config(node, chance)
            node.config.write_text(text)
            print(node.config, file=parser.stdin, flush=True)
            verdict = parser.stdout.readline()
            assert verdict, "the parser has ended"
            answer = ask("start", "-c", node.config, *node.gate_options, "--only", "config")
            rejected += verdict.startswith("rejected")
            if verdict.startswith("rejected") != ("config.invalid-value" in answer.rules()):
                disagreements.append(f"{text}--\n{dynamic}{verdict}{answer}\n")
    assert not disagreements, "\n".join([f"{len(disagreements)} differ", *disagreements[:6]])
    assert COUNT / 5 < rejected < COUNT * 4 / 5
