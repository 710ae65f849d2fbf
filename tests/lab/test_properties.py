"""The properties parser against Java's own."""

import random
import subprocess
from pathlib import Path

import pytest
from kafkalab.gate import PROGRAM

FILES = 100_000
PIECES = [
    *[b"\n", b"\r", b"\r\n", b"\\", b"\\\n", b"\\\r\n", b"=", b":", b" ", b"log.dirs", b"a"] * 4,
    *[
        b"\t",
        b"\f",
        b"\v",
        b"\0",
        b"#",
        b"!",
        b"\\\\",
        b"\\t",
        b"\\ ",
        b"u",
        b"-",
        b"+",
        b"00",
        b'"',
    ],
    *[
        b"\\u0041",
        b"\\u003D",
        b"\\u000a",
        b"\\ud83d",
        b"\\ude00",
        b"\\u00",
        b"\xef\xbb\xbf",
        b"\xe9",
    ],
]


def some_file(chance):
    pieces = chance.choices(PIECES, k=chance.choice([1, 2, 3, 5, 8, 20, 60]))
    if chance.random() < 0.1:
        pieces.insert(chance.randrange(len(pieces)), chance.randbytes(3))
    if chance.random() < 0.01:
        # Java reads 8,192 bytes at a time.
        pieces.insert(0, b"k=" + b"v" * chance.randrange(8180, 8192))
    return b"".join(pieces)


@pytest.mark.short
def test_it_agrees_with_java(tmp_path):
    chance = random.Random(1)
    files = [some_file(chance) for _ in range(FILES)]
    bundle = tmp_path / "bundle"
    bundle.write_bytes(b"".join(len(file).to_bytes(4) + file for file in files))

    def dumped(*command):
        with bundle.open("rb") as stdin:
            return subprocess.check_output(command, stdin=stdin, text=True).splitlines()

    ours = dumped(PROGRAM.with_name("properties-dump"))
    javas = dumped("java", Path(__file__).with_name("PropertiesDump.java"))
    assert [row for row in zip(files, ours, javas, strict=True) if row[1] != row[2]][:5] == []
    assert FILES / 100 < javas.count("malformed") < FILES / 2
