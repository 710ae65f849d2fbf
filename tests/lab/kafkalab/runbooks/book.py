"""A runbook's shell blocks, by section and step, and which of them have worked."""

import re
import shlex

from ..manual import FENCED, blocks


class Runbook:
    def __init__(self, path):
        self.text = path.read_text()
        preamble, *sections = re.split(r"^## ", self.text, flags=re.MULTILINE)
        (self.assignments,) = blocks(preamble, "sh")
        self.steps = {}
        for section in sections:
            for step in re.split(r"^(?=\d+\. )", section, flags=re.MULTILINE)[1:]:
                for block in blocks(step, "sh"):
                    self.steps[section.partition("\n")[0], int(step.partition(".")[0])] = block
        # No block may hide outside a step, beside another one, or under another language's name.
        languages = [each["language"] for each in FENCED.finditer(self.text)]
        assert set(languages) <= {"sh", "properties"}, path
        assert languages.count("sh") == len(self.steps) + 1, path
        self.not_run = set(self.steps)

    def variables(self, values):
        """The block at the top, with these values. An example is never used: it stays unset."""
        lines = []
        for line in self.assignments.splitlines():
            name, example = re.fullmatch(r"([A-Z_]+)=(.*)", line).groups()
            if "$" in example:
                lines.append(line)
            elif name in values:
                lines.append(f"{name}={shlex.quote(str(values[name]))}")
        return "".join(f"{line}\n" for line in lines)
