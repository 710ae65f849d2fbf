"""Finds the values that a setting takes by trying them, since many validators print nothing."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

from .oracle import Key, Oracle

BITS = {"SHORT": 16, "INT": 32, "LONG": 64}
NONSENSE = "nonsense"

Accepts = Callable[[str], bool]


def last_like_low(low: int, high: int, accepts: Accepts) -> int:
    wanted = accepts(str(low))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if accepts(str(middle)) == wanted else (low, middle)
    return low


def whole_numbers(key: Key, accepts: Accepts) -> list[str]:
    least, most = -(1 << BITS[key.type] - 1), (1 << BITS[key.type] - 1) - 1
    points = sorted({least, -2, -1, 0, 1, int(key.default or 0), most})
    verdicts = [accepts(str(point)) for point in points]
    edges = [""] if verdicts[0] else []
    for (low, was_accepted), (high, is_accepted) in pairwise(zip(points, verdicts, strict=True)):
        if was_accepted != is_accepted:
            edges.append(str(last_like_low(low, high, accepts) + is_accepted))
    edges += [""] if verdicts[-1] else []
    ranges = [f"{low}:{high}" for low, high in zip(edges[::2], edges[1::2], strict=True)]
    return [] if ranges == [":"] else ranges


def fractions(key: Key) -> list[str]:
    bounds = re.fullmatch(r"\[([\d.]*\d)?,?\.\.\.,?([\d.]+)?]", key.validator_text)
    return [f"{bounds[1] or ''}:{bounds[2] or ''}"] if bounds else []


def printed_words(key: Key) -> list[str]:
    listed = re.search(r"\[(.*)]", key.validator_text)
    words = listed[1].split(", ") if listed else []
    return words + [re.sub(r"-IV\d+$", "", word) for word in words]


def is_a_release(key: Key) -> bool:
    return "VersionValidator" in key.validator_class


def names_classes(key: Key) -> bool:
    return key.type == "CLASS" or key.name.endswith(
        (".class", ".class.name", "reporters", "assignors")
    )


def classes_of(oracle: Oracle, key: Key, accepts: Accepts) -> list[str]:
    """Of Kafka's own classes and short names, those that fit; none where the config takes any."""
    fitting = [name for name in oracle.plug_ins if accepts(name)]
    if fitting == oracle.plug_ins:
        return []
    return sorted({*fitting, *filter(None, key.default.split(","))})


def words_of(key: Key, accepts: Accepts, vocabulary: Iterable[str]) -> list[str]:
    if accepts(NONSENSE):
        return []
    # One word may be required beside the others.
    beside = f"{key.default}," if key.type == "LIST" and key.default else ""
    return sorted({word for word in vocabulary if accepts(beside + word) or accepts(word)})


def protocols_of(oracle: Oracle) -> list[str]:
    """The names of releases that inter.broker.protocol.version and its like take."""
    keys = [key for key in oracle.keys if is_a_release(key)]
    return [
        word
        for key in keys[:1]
        for word in printed_words(key)
        if not oracle.ask("value", key.scope, key.name, word)
    ]


def allowed_and_marks(
    oracle: Oracle, key: Key, vocabulary: Iterable[str]
) -> tuple[list[str], list[str]]:
    """`vocabulary` is what any release prints for this key; older ones check in code."""

    def accepts(value: str) -> bool:
        return not oracle.is_fault_by_itself(key, value)

    marks = ["dynamic"] if key.dynamic else []
    if key.type in BITS:
        return whole_numbers(key, accepts), marks
    if key.type == "DOUBLE":
        return fractions(key), marks
    if key.type in ("BOOLEAN", "PASSWORD") or is_a_release(key):
        return [], marks
    if names_classes(key):
        words = classes_of(oracle, key, accepts)
        marks.append("names_class")
        marks += [] if accepts("no.such.Class") else ["loads_class"]
    else:
        words = words_of(key, accepts, vocabulary)
    if words and accepts(words[0].swapcase()):
        marks.append("any_case")
    if not accepts(""):
        marks.append("not_empty")
    if key.type == "LIST" and oracle.ask("value", key.scope, key.name, ","):
        marks.append("no_empty_item")
    if key.type == "LIST" and accepts(NONSENSE) and not accepts(f"{NONSENSE},{NONSENSE}"):
        marks.append("no_repeat")
    if key.type == "LIST" and len(words) > 1 and sum(map(accepts, words)) == 1:
        words.sort(key=lambda word: not accepts(word))
        marks.append("needs_first_word")
    return words, marks
