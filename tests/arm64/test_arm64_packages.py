"""The packages of the cross build, each opened with its own tool."""

import re

import pytest
from kafkalab.gate import REPOSITORY
from kafkalab.volumes import sh


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    sh("cpack", "--config", REPOSITORY / "build-arm64/CPackConfig.cmake", "-B", folder)
    return folder


def assert_is_the_arm64_program(path):
    assert re.search("ARM aarch64.*static-pie linked.*, stripped", sh("file", path))
    assert sh("qemu-aarch64", path, "--version").startswith("kafka-preflight ")
    # Some arm64 kernels have pages of 64 KiB.
    segments = re.findall(r"^ +LOAD .* (\S+)$", sh("readelf", "-lW", path), re.MULTILINE)
    assert set(segments) == {"0x10000"}


def test_the_tarball(dist, tmp_path):
    (tarball,) = dist.glob("kafka-preflight-*-linux-aarch64.tar.gz")
    sh("tar", "-xf", tarball, "-C", tmp_path, "--strip-components=1")
    assert_is_the_arm64_program(tmp_path / "bin/kafka-preflight")


def test_the_deb(dist, tmp_path):
    (deb,) = dist.glob("kafka-preflight_*_arm64.deb")
    assert sh("dpkg-deb", "--field", deb, "Architecture") == "arm64"
    sh("dpkg-deb", "--extract", deb, tmp_path)
    assert_is_the_arm64_program(tmp_path / "usr/bin/kafka-preflight")


def test_the_rpm(dist, tmp_path):
    (rpm,) = dist.glob("kafka-preflight-*.aarch64.rpm")
    assert sh("rpm", "-qp", "--queryformat", "%{ARCH}", rpm) == "aarch64"
    sh("sh", "-c", 'rpm2cpio "$1" | cpio -id -D "$2"', "sh", rpm, tmp_path)
    assert_is_the_arm64_program(tmp_path / "usr/bin/kafka-preflight")
