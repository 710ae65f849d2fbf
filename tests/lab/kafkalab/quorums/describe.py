"""Who votes and who observes, as the leader tells it. A client would hide "no leader" in a timeout."""

import base64
import struct
from dataclasses import dataclass
from types import SimpleNamespace

from ..histories import wire

DESCRIBE_QUORUM = (55, 2)
TOPIC = b"__cluster_metadata"


@dataclass(frozen=True)
class Member:
    id: int
    directory: str
    end_offset: int


@dataclass(frozen=True)
class Quorum:
    leader: int
    epoch: int
    committed: int
    voters: tuple
    observers: tuple


def length(response):
    """Of a compact string or array. None here needs a second byte."""
    return max(response.take("B") - 1, 0)


def members(response):
    for _ in range(length(response)):
        number, directory, end_offset, *_ = response.take("i16sqqqB")
        yield Member(number, base64.urlsafe_b64encode(directory).decode().rstrip("="), end_offset)


def describe(controller):
    """None unless that controller leads."""
    body = bytes([0, 2, len(TOPIC) + 1]) + TOPIC + struct.pack(">BiBBB", 2, 0, 0, 0, 0)
    listener = SimpleNamespace(address=controller.quorum_address)
    try:
        response = wire.request(listener, DESCRIBE_QUORUM, body)
    except (ConnectionError, TimeoutError, struct.error):
        return None
    if response.take("Bh")[1]:
        return None
    response.read(length(response))
    length(response), response.read(length(response)), length(response)
    if response.take("ih")[1]:
        return None
    response.read(length(response))
    return Quorum(*response.take("iiq"), tuple(members(response)), tuple(members(response)))
