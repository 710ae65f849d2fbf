"""Configs with one changed value, chosen from a release's own keys and with no look at our tables."""

import re

from tables.values import names_classes

NUMBERS = (
    *(str(sign * (2**bits + step)) for sign in (1, -1) for bits in (15, 31, 63) for step in (-1, 0, 1)),
    *"-2 -1 0 1 2 3 4 5 9 10 100 1000 65536 1048575 1048576 8388607 +7 007 -0".split(),
    *"0.5 1.0 1.5 -0.1 .5 5. 1e0 1e-1f 0x10 0x1p-1 1G 10ms 1_000 1,5 NaN Infinity ٣".split(),
)  # fmt: skip
TEXTS = (
    "",
    " ",
    ",",
    "true",
    "FALSE",
    "yes",
    "none",
    "nonsense",
    "a,b",
    "a,,b",
    "a,a",
    "1 2",
    '"1"',
)
LISTENERS = (
    *(f"{name}://{address}" for name in ("PLAINTEXT", "CONTROLLER", "plaintext", "OTHER")
      for address in (":9092", "localhost:9094", "0.0.0.0:9092", "[::1]:9092", "h", "h:", "h:x",
                      "a b:1", "h:-1", "h:70000")),
    "localhost:9092", "PLAINTEXT://:9092,PLAINTEXT://:9094", "PLAINTEXT://:9092,CONTROLLER://:9092",
    "PLAINTEXT://:9092,", "PLAINTEXT://:9092,PLAINTEXT://:9092", "CONTROLLER://:9093, CONTROLLER://:9093",
)  # fmt: skip
MAPS = ("h:1", "h:x", "h", "a b:1", "[::1]:1", "h:1,", ",h:1", "PLAINTEXT:PLAINTEXT,CONTROLLER:ssl", "PLAINTEXT:TLS",
        "9@h:1", "9@h", "x@h:1", "9@h:1,", "9@h:1,9@g:2", "9@h:70000", "h:70000", "9@[::1]:1", "-9@h:1")  # fmt: skip
RELEASES = ("0.8.2", "0.10", "1.1", "2.8", "2.8.1", "3.0-IV0", "3.3", "3.5-IV1", "3.7.2", "3.9",
            "3.9-IV7", "4.0", "4.4", "3")  # fmt: skip
FOREIGN_CLASSES = (
    "com.example.Plugin",
    "java.lang.String",
    "kafka.security.authorizer.AclAuthorizer",
)


def near_what_is_printed(key):
    """Each bound and word that the key's definition shows, and their neighbours."""
    text = f"{key.validator_text[:200]} {key.default}"
    numbers = [str(int(each) + step) for each in re.findall(r"-?\d+", text) for step in (-1, 0, 1)]
    words = re.findall(r"[A-Za-z][\w.]+", text)
    lists = [f"{one},{other}" for one in words[:4] for other in (*words[:4], "")]
    return [*numbers, *words, *map(str.swapcase, words), *lists, f" {key.default} "]


def values_for(key, oracle):
    """Several pools, so that a large one does not drown the others."""
    pools = [TEXTS, near_what_is_printed(key)]
    if key.type in ("SHORT", "INT", "LONG", "DOUBLE"):
        pools += [NUMBERS, NUMBERS]
    if names_classes(key):
        pools += [oracle.plug_ins, FOREIGN_CLASSES]
    for word, pool in (("listeners", LISTENERS), ("version", RELEASES)):
        pools += [pool] * 3 if key.name.endswith(word) else []
    if key.name.endswith(("map", "overrides", "voters", "servers")):
        pools += [MAPS] * 3
    return pools


def changed_configs(oracle, chance, count):
    """Gives the key, and the config. Keys with a syntax of their own get more turns than numbers."""
    keys = [key for key in oracle.keys if key.scope == "broker"]
    weighted = keys + 4 * [key for key in keys if len(values_for(key, oracle)) > 4]
    for turn in range(count):
        key = keys[turn] if turn < len(keys) <= count else chance.choice(weighted)
        base = chance.choice(list(oracle.modes.values()))
        yield key, {**base, key.name: chance.choice(chance.choice(values_for(key, oracle)))}
