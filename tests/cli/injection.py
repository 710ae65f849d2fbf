"""Makes the program's system calls fail or hang, with strace."""

import collections
import re
import tempfile
from pathlib import Path

from kafkalab.gate import run

# LeakSanitizer needs ptrace for itself.
TRACEABLE = {"ASAN_OPTIONS": "detect_leaks=0"}
ON_FILES = "%file,%statfs,read,pread64,preadv2,getdents64,fcntl,lseek,fsync"
CALL = re.compile(r'(\d+) +(\w+)\((?:(?:\d+|AT_FDCWD)<([^>]*)>(?:, )?)?(?:"([^"]*)")?')
TAKES_A_NAME = re.compile(r".*(open|stat|link|access|xattr)")

Call = collections.namedtuple("Call", "name path matched_by")


def traced(options, *arguments, **more):
    """The result, and the lines of the trace."""
    with tempfile.NamedTemporaryFile("r") as trace:
        prefix = ["strace", "-f", "-qq", "-y", "-o", trace.name, *map(str, options)]
        return run(*arguments, prefix=prefix, env=TRACEABLE, **more), trace.read().splitlines()


def calls_on_files(*arguments):
    """Each call on a file, and how often one process makes it at most."""
    counts = collections.Counter()
    for line in traced(["-e", f"trace={ON_FILES}"], *arguments)[1]:
        if found := CALL.match(line):
            process, name, opened, given = found.groups()
            given = given if given and TAKES_A_NAME.match(name) else ""
            counts[process, Call(name, Path(opened or "/", given), given or opened)] += 1
    most = collections.Counter()
    for (_, call), count in counts.items():
        most[call] = max(most[call], count)
    return most


def injected(call, how, *arguments, on=None, **more):
    """Runs the program with `how` done to that call, and makes sure that it was."""
    options = ["-e", f"inject={call}:{how}", *(["-P", on] if on else [])]
    result, trace = traced(options, *arguments, **more)
    result.was_injected = any(re.search("INJECTED|SIGSTOP|SIGKILL", line) for line in trace)
    return result
