"""Runs clang-tidy on every group of C++ files in which a file or a header has changed since it passed.

Most of its time goes to the standard headers, so several files are first checked as one text. If
that text has a finding, or does not compile, each of its files is checked by itself.
The analyzer's findings depend on the company, so the groups are the same in every run.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OWN_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
ANY_INCLUDE = re.compile(r"^#include .+\n", re.MULTILINE)
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DEFINITION = re.compile(r"^(?![ /}#]|template|TEST)[^(={\n]*?(\w+)(?= ?[(={]| : )", re.MULTILINE)
# Moving such a file's includes to the top, or joining it with others, would change its meaning.
STAYS_ALONE = re.compile(
    r'^(#if|int main\()|^ *#include "(.*\.inc|json_damage\.hpp|json_codec\.hpp)"', re.MULTILINE
)
MOST_IN_A_GROUP = 20


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    digest: str

    @property
    def private_names(self) -> set[str]:
        return set(DEFINITION.findall("".join(PRIVATE_PART.findall(self.path.read_text()))))


def header_named(name: str, source: Path) -> Path | None:
    places = (source.parent / name, ROOT / "include" / name, ROOT / "cmd" / name)
    return next((place for place in places if place.exists()), None)


def with_headers(source: Path, seen: set[Path]) -> set[Path]:
    seen.add(source)
    for name in OWN_INCLUDE.findall(source.read_text()):
        if (header := header_named(name, source)) and header not in seen:
            with_headers(header, seen)
    return seen


def sources_of(build: Path) -> Iterator[Source]:
    commands = json.loads((build / "compile_commands.json").read_text())
    for file, command in sorted({each["file"]: each["command"] for each in commands}.items()):
        inputs = [*sorted(with_headers(Path(file), set())), ROOT / ".clang-tidy"]
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
        words = shlex.split(command)
        yield Source(Path(file), tuple(words[1 : words.index("-o")]), digest)


def in_groups(sources: list[Source]) -> list[list[Source]]:
    """The files of a group are compiled alike, and keep different names to themselves."""
    groups: list[tuple[tuple[object, ...], set[str], list[Source]]] = []
    for source in sources:
        alone = STAYS_ALONE.search(source.path.read_text())
        kind = (source.flags, source.path if alone else source.path.relative_to(ROOT).parts[0])
        names = source.private_names
        for their_kind, taken, members in groups:
            if their_kind == kind and len(members) < MOST_IN_A_GROUP and not names & taken:
                members.append(source)
                taken.update(names)
                break
        else:
            groups.append((kind, names, [source]))
    return sorted((members for _, _, members in groups), key=len, reverse=True)


def write_as_one(group: list[Source], build: Path) -> Path:
    includes: dict[str, None] = {}
    bodies = []
    for source in group:
        text = source.path.read_text()
        for line in ANY_INCLUDE.findall(text):
            own = OWN_INCLUDE.match(line)
            header = own and header_named(own[1], source.path)
            includes[f'#include "{header.resolve()}"\n' if header else line] = None
        bodies.append(ANY_INCLUDE.sub("", text))
    top = group[0].path.relative_to(ROOT).parts[0]
    path = build / "groups" / top / f"{group[0].digest}.cpp"
    path.parent.mkdir(parents=True, exist_ok=True)
    if (ROOT / top / ".clang-tidy").exists():
        (path.parent / ".clang-tidy").write_text((ROOT / top / ".clang-tidy").read_text())
    path.write_text("".join([*includes, *bodies]))
    return path


def findings_in(path: Path, flags: tuple[str, ...]) -> str:
    command = ["clang-tidy-19", "--quiet", str(path), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else result.stdout or result.stderr or "clang-tidy died"


def count_faulty(group: list[Source], build: Path) -> int:
    digest = hashlib.sha256("".join(source.digest for source in group).encode()).hexdigest()
    stamp = build / "passed" / digest
    clean = stamp.exists() or (
        len(group) > 1 and not findings_in(write_as_one(group, build), group[0].flags)
    )
    faulty = 0
    for source in [] if clean else group:
        if findings := findings_in(source.path, source.flags):
            print(findings, flush=True)
            faulty += 1
    if not faulty:
        stamp.touch()
    return faulty


def main(build: Path) -> int:
    (build / "passed").mkdir(exist_ok=True)
    shutil.rmtree(build / "groups", ignore_errors=True)
    sources = list(sources_of(build))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faulty = sum(pool.map(lambda group: count_faulty(group, build), in_groups(sources)))
    print(f"clang-tidy: {len(sources) - faulty} files clean, {faulty} with findings")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
