"""Usage: python -m tables CACHE FOLDER, where CACHE holds kafka-VERSION/libs for each release."""

import json
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from .oracle import Oracle
from .values import allowed_and_marks, is_a_release, printed_words, protocols_of

HEADING = "// Written by ./dev tables from Kafka's jars. {}\n"
TYPES = {
    "BOOLEAN": "flag",
    "SHORT": "int16",
    "INT": "int32",
    "LONG": "int64",
    "DOUBLE": "fraction",
    "STRING": "text",
    "LIST": "list",
    "CLASS": "text",
    "PASSWORD": "password",
}

Row = tuple[str | int, ...]
Vocabulary = dict[str, set[str]]


@dataclass
class Release:
    version: str
    java: int
    #: The level, its name, whether it changed the metadata, and whether it is final.
    levels: list[list[str]]
    records: list[list[str]]
    tables: dict[str, list[Row]] = field(default_factory=dict)

    @property
    def line(self) -> int:
        major, minor, _ = map(int, self.version.split("."))
        return 100 * major + minor


def settings_of(oracle: Oracle, vocabulary: Vocabulary) -> list[Row]:
    rows: list[Row] = []
    for key in oracle.keys:
        allowed, marks = allowed_and_marks(oracle, key, vocabulary[key.name])
        kind = "protocol" if is_a_release(key) else TYPES[key.type]
        name, words = json.dumps(key.name), json.dumps(" ".join(allowed))
        rows.append((name, key.scope, kind, " | ".join(marks) or 0, json.dumps(key.default), words))
    return rows


def read_release(cache: Path, version: str, vocabulary: Vocabulary) -> Release:
    with Oracle(cache / f"kafka-{version}" / "libs") as oracle:
        java = int(oracle.ask("java")[0][0])
        release = Release(version, java, oracle.ask("levels"), oracle.ask("records"))
        release.tables = {
            "settings": settings_of(oracle, vocabulary),
            "features": [(json.dumps(name), *rest) for name, *rest in oracle.ask("features")],
            "classes": [(json.dumps(name),) for name in oracle.plug_ins],
            "protocols": [(json.dumps(name),) for name in protocols_of(oracle)],
        }
    return release


def vocabulary_of(cache: Path, versions: list[str]) -> Vocabulary:
    vocabulary: Vocabulary = defaultdict(set)
    for version in versions:
        with Oracle(cache / f"kafka-{version}" / "libs") as oracle:
            for key in oracle.keys:
                vocabulary[key.name].update(printed_words(key) if key.type != "INT" else [])
    return vocabulary


def add_records(releases: list[Release]) -> None:
    """A layout that differs from the newest release's was a preview, and reads no final record."""
    newest = {tuple(row[:3]): row[4] for release in releases for row in release.records}
    names = {tuple(row[:2]): row[3] for release in releases for row in release.records}
    for release in releases:
        rows: list[Row] = []
        for log, kind, version, _, layout in release.records:
            is_final = log == "metadata" or layout == newest[log, kind, version]
            name = json.dumps(names[log, kind])
            rows.append((log, int(kind), int(version), name, json.dumps(is_final)))
        release.tables["records"] = rows


def with_spans(releases: list[Release], table: str) -> list[Row]:
    """Each row once for each run of releases that share it. A run to the newest has no end."""
    sets = [(release.line, set(release.tables[table])) for release in releases]
    rows: list[Row] = []
    for row in sorted(set().union(*(each for _, each in sets)), key=lambda each: each[:3]):
        for is_there, run in groupby(sets, key=lambda entry: row in entry[1]):
            lines = [line for line, _ in run]
            span = f"{lines[0]}" if lines[-1] == releases[-1].line else f"{lines[0]}, {lines[-1]}"
            rows += [(*row, f"{{{span}}}")] if is_there else []
    return sorted(rows, key=lambda row: (row[:3] if table == "records" else row[:2], row[-1]))


def release_row(release: Release) -> Row:
    final = [int(level) for level, _, _, is_final in release.levels if is_final == "true"]
    listed = [int(row[0]) for row in release.levels]
    version = "{" + release.version.replace(".", ", ") + "}"
    return version, release.java, min(final or [0]), max(final or [0]), max(listed or [0])


def level_rows(releases: list[Release]) -> list[Row]:
    """A level's meaning can change until it is final."""
    final = {
        int(level): (json.dumps(name), changes)
        for release in releases
        for level, name, changes, is_final in release.levels
        if is_final == "true"
    }
    return [final[level] for level in range(1, len(final) + 1)]


def write(path: Path, columns: str, rows: list[Row]) -> None:
    lines = ("{" + ", ".join(map(str, row)) + "},\n" for row in rows)
    path.write_text(HEADING.format(columns) + "".join(lines))


def main(cache: Path, folder: Path) -> None:
    versions = (folder / "releases.txt").read_text().split()
    vocabulary = vocabulary_of(cache, versions)
    with ThreadPoolExecutor(2) as pool:
        releases = list(pool.map(lambda each: read_release(cache, each, vocabulary), versions))
    add_records(releases)
    write(folder / "releases.inc", "See KnownRelease.", [release_row(each) for each in releases])
    write(folder / "levels.inc", "See MetadataLevel.", level_rows(releases))
    kinds = {
        "settings": "Setting",
        "features": "FeatureLevel",
        "classes": "Name",
        "protocols": "Name",
        "records": "RecordVersion",
    }
    for table, kind in kinds.items():
        write(folder / f"{table}.inc", f"See {kind}.", with_spans(releases, table))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
