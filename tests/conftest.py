import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip fails, unless the kernel lacks the feature."""
    report = yield
    if report.skipped and os.environ.get("CI") and "the kernel lacks" not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
