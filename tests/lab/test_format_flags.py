"""Flags of `kafka-storage format` that a release takes, rejects, or should have rejected."""

import pytest
from kafkalab.gate import ask_node
from kafkalab.nodes import CLUSTER_ID
from kafkalab.releases import K34, K36, K38, K39, K40, K41, K43, K44, K400
from kafkalab.upgrades.site import Site, judged, line_of
from kafkalab.upgrades.wrapped import run_wrapped

RULE = "meta.format-flags"
NAMED = ("-t", CLUSTER_ID)
DASHED_ID = "-k" + CLUSTER_ID[2:]
DIRECTORY_ID = "JEXY6aqzQY-32P5TStzaFg"


def try_format(site, *flags):
    """On blank disks. The answers, the tool's complaint if it failed, and all that it printed."""
    node = site.node
    site.wipe(node)
    command = ("kafka-storage", "format", "-c", node.config, *flags)
    answer, status, printed = run_wrapped(node, "format --new-cluster", *command)
    lines = (line for line in printed.splitlines() if not line[:1].isspace())
    complaint = f"exit {status}: {' '.join(lines)}" if status else None
    return {"format -- kafka-storage": answer}, complaint, printed


def format_with(site, *flags, refuses=None):
    site.record(f"format {' '.join(flags)} on {site.release}", *try_format(site, *flags), refuses)


@pytest.mark.parametrize("release", [K34, K36, K38, K39, K40, K41, K43, K44], ids=str)
def test_flags_of_every_release(release, tmp_path):
    major, minor = release.line
    with judged(Site(tmp_path, release)) as site:
        for flags in (
            (*NAMED, "--release-version", f"{major}.{minor + 2}"),
            (*NAMED, "--release-version", "2.8"),
            (*NAMED, "--no-such-flag"),
            ("-t", DASHED_ID),
        ):
            format_with(site, *flags, refuses=RULE)
        format_with(site, f"-t={DASHED_ID}")
        format_with(site, *NAMED, "--release-version", line_of(release))
        site.resume()


@pytest.mark.parametrize("release", [K39, K40, K43], ids=str)
def test_features_and_initial_controllers(release, tmp_path):
    with judged(Site(tmp_path, release)) as site:
        node = site.node.with_dynamic_quorum()
        voter = f"{node.id}@{node.quorum_address}"
        for flags in (
            ("--standalone", "--feature", "kraft.version=0"),
            ("--standalone", "--feature", "unheard.of=1"),
            ("--standalone", "--feature", "transaction.version=9"),
            ("--standalone", "--no-initial-controllers"),
            ("-I", voter),
            ("-I", f"{node.quorum_address}:{DIRECTORY_ID}"),
            ("-I", f"{voter}:not-an-id"),
        ):
            format_with(site, *NAMED, *flags, refuses=RULE)
        format_with(site, *NAMED, "-I", f"{voter}:{DIRECTORY_ID}", "--feature", "kraft.version=1")
        site.resume()


@pytest.mark.parametrize("release", [K39, K40, K41, K44], ids=str)
def test_a_dynamic_quorum_below_its_level(release, tmp_path):
    """Of these, only 4.0 holds kraft.version to the level that it depends on."""
    with judged(Site(tmp_path, release)) as site:
        site.node.with_dynamic_quorum()
        flags = (*NAMED, "--standalone", "--release-version", "3.8")
        format_with(site, *flags, refuses=RULE if release is K40 else None)
        if release is not K40:
            site.resume()
            assert site.workload.levels() == {"metadata.version": 20, "kraft.version": 1}


def one_of_three_static_voters(site):
    voters = ",".join(f"{n}@127.0.0.1:{19000 + n}" for n in (1, 2, 3))
    return site.node.set({"controller.quorum.voters": voters})


def test_standalone_beside_static_voters_is_rejected(tmp_path):
    with judged(Site(tmp_path, K41)) as site:
        one_of_three_static_voters(site)
        format_with(site, *NAMED, "--standalone", refuses=RULE)
        format_with(site, *NAMED)


def test_standalone_beside_static_voters_elects_itself_on_4_0_0(tmp_path):
    with judged(Site(tmp_path, K400)) as site:
        node = one_of_three_static_voters(site)
        answers, complaint, printed = try_format(site, *NAMED, "--standalone")
        assert complaint is None
        start = {"start": ask_node(node, "start")}
        site.resume()
        site.workload.begin()
        harm = "one voter of three takes writes"
        site.record("format --standalone", answers, harm, printed, RULE)
        site.record("the start after it", start, harm, "", "quorum.ignored-voters")
