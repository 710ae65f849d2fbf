"""Takes snippets from the manual, so that the tests run what a reader copies."""

import re
import textwrap

from .gate import REPOSITORY

RUNBOOKS = sorted((REPOSITORY / "docs/runbooks").glob("*.md"))
FENCED = re.compile(
    r"^(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```", re.DOTALL | re.MULTILINE
)


def blocks(markdown, language):
    found = FENCED.finditer(markdown)
    return [textwrap.dedent(each["text"]) for each in found if each["language"] == language]


def snippet(language, having):
    """The one block of docs/automation.md that has this text."""
    page = (REPOSITORY / "docs/automation.md").read_text()
    (block,) = (each for each in blocks(page, language) if having in each)
    return block
