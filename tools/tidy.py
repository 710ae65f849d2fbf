"""Runs clang-tidy on every C++ file that has changed, or whose headers have, since it last passed."""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def with_headers(source: Path, seen: set[Path]) -> set[Path]:
    seen.add(source)
    for name in INCLUDE.findall(source.read_text()):
        for header in (source.parent / name, ROOT / "include" / name, ROOT / "cmd" / name):
            if header.exists() and header not in seen:
                with_headers(header, seen)
    return seen


def passes(source: Path, build: Path) -> bool:
    inputs = [*sorted(with_headers(source, set())), ROOT / ".clang-tidy"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    stamp = build / "passed" / digest
    if stamp.exists():
        return True
    command = ["clang-tidy-19", "--quiet", "-p", str(build), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.parent.mkdir(exist_ok=True)
    stamp.touch()
    return True


def main(build: Path) -> int:
    commands = json.loads((build / "compile_commands.json").read_text())
    sources = sorted({Path(command["file"]) for command in commands})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(source, build), sources))
    print(f"clang-tidy: {results.count(True)} files clean, {results.count(False)} with findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
