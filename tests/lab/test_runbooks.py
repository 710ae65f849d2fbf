"""Every shell block of every runbook is run as it is written, against real Kafka."""

import importlib
import tempfile
from pathlib import Path

import pytest
from kafkalab.manual import RUNBOOKS
from kafkalab.runbooks.book import Runbook


@pytest.mark.parametrize("page", RUNBOOKS, ids=lambda page: page.stem)
def test_a_runbook(page):
    # A runbook with no module of its name fails here.
    walk = importlib.import_module(f"kafkalab.runbooks.{page.stem.replace('-', '_')}")
    book = Runbook(page)
    with tempfile.TemporaryDirectory(prefix="kafka-lab-") as root:
        # The servers do not run as root.
        Path(root).chmod(0o755)
        walk.follow(book, Path(root))
    assert book.not_run == set()
