import collections
import os
import re
import shutil
import tempfile

import pytest

EXCUSES = re.compile("the kernel lacks|under qemu-user")


def pytest_sessionstart():
    folder = tempfile.gettempdir()
    _, used, free = shutil.disk_usage(folder)
    if used > 0.89 * (used + free):
        raise pytest.UsageError(f"{folder} is 90% full, and the gates refuse that: free some room")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip fails, unless the kernel lacks the feature or the emulator is in the way."""
    report = yield
    if report.skipped and os.environ.get("CI") and not EXCUSES.search(str(report.longrepr)):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    """Counts what the tests recorded, which is where the manual's figures come from."""
    reports = terminalreporter.stats.get("passed", [])
    counts = collections.Counter(tuple(pair) for each in reports for pair in each.user_properties)
    for (name, value), count in sorted(counts.items()):
        terminalreporter.write_line(f"{count:6}  {name}: {value}")
