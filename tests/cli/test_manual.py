"""The manual, what is generated from the program's definitions, and what users have stored."""

import importlib.util
import json
import re
import subprocess

import jsonschema
import pytest
from kafkalab import faults
from kafkalab.gate import PROGRAM, REPOSITORY, about, ask, ask_node, run
from kafkalab.images import FIXTURES
from kafkalab.manual import FENCED, RUNBOOKS
from kafkalab.releases import RELEASES
from kafkalab.runbooks.book import Runbook

COMMANDS = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", run("--help").stdout, re.MULTILINE)
PAGES = [REPOSITORY / "README.md", *(REPOSITORY / "docs").rglob("*.md")]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)


@pytest.mark.parametrize("page", RUNBOOKS, ids=lambda page: page.stem)
def test_a_runbook_is_listed_and_names_what_exists(page):
    """The lab runs it. This much is known without Kafka."""
    assert f"(docs/runbooks/{page.name})" in PAGES[0].read_text()
    assert importlib.util.find_spec(f"kafkalab.runbooks.{page.stem.replace('-', '_')}")

    book = Runbook(page)
    used = set(re.findall(r"\$\{?([A-Z_]+)", "".join(book.steps.values())))
    assert used <= set(re.findall(r"^\w+", book.assignments, re.MULTILINE))

    first_cells = "".join(re.findall(r"^\| (`[^|]*)", book.text, re.MULTILINE))
    named = set(re.findall(r"`(.*?)`", first_cells))
    assert named
    assert named <= {rule["id"] for rule in ask("explain").report}


def test_generated_files_are_current(tmp_path):
    for folder in ("man", "docs", "share/completion", "share/schemas"):
        (tmp_path / folder).mkdir(parents=True)
    subprocess.run([PROGRAM.with_name("generate"), tmp_path], check=True)
    made = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    stale = [
        str(name)
        for name in made
        if (REPOSITORY / name).read_text() != (tmp_path / name).read_text()
    ]
    assert stale == [], "run ./dev docs"
    assert {path.name for path in (REPOSITORY / "man").iterdir()} == {
        path.name for path in (tmp_path / "man").iterdir()
    }


def test_every_help_ends_with_an_example():
    assert len(COMMANDS) == 17
    for command in ["", *COMMANDS]:
        assert re.search(
            rf"\nExample:\n  .*kafka-preflight {command}.*\n$",
            run(*command.split(), "--help").stdout,
        )


def test_version_names_the_tested_releases():
    assert all(release.version in run("--version").stdout for release in RELEASES)


def test_the_example_policy_changes_nothing(node):
    with_policy = ask_node(node, "start", "--policy", REPOSITORY / "share/policy.example.toml")
    assert with_policy.report["passed"] == ask_node(node, "start").report["passed"]


@pytest.mark.parametrize(
    ("schema", "command"),
    [("report", "rollback"), ("facts", "inspect"), ("meta", "meta convert --to 0")],
)
def test_output_fits_its_schema(migrated, schema, command):
    faults.meta_version(1)(migrated)
    published = json.loads((REPOSITORY / f"share/schemas/{schema}.schema.json").read_text())
    output = ask_node(migrated, command).report
    jsonschema.validate(output, published)
    assert output.keys() == published["properties"].keys()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("roll", "rollback"), ("meta c", "convert"), ("start --bo", "--boot"), ("meta convert --ap", "--apply"),
     ("format --phase d", "dual-write"), ("explain mount.read", "mount.read-only")],
)  # fmt: skip
def test_bash_completion(typed, offered):
    script = f"""source {REPOSITORY}/share/completion/kafka-preflight.bash
        PATH={PROGRAM.parent}:$PATH COMP_WORDS=(kafka-preflight {typed}) COMP_CWORD={len(typed.split())}
        _kafka_preflight; echo "${{COMPREPLY[*]}}" """
    assert (
        subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout
        == offered + "\n"
    )


def test_what_release_1_0_stored_still_opens(node):
    stored = FIXTURES / "stored" / "1.0"
    answer = ask("cluster", "rollback", stored / "facts", "--policy", stored / "policy.toml")
    assert (answer.rules(), len(answer.report["nodes"])) == (["meta.version-blocks-rollback"], 3)
    assert answer.finding("cluster.stale-facts")["waived"]
    rules = {rule["id"] for rule in ask("explain").report}
    assert set((stored / "rule-ids.txt").read_text().split()) <= rules
    assert run("start", *about(node), "--policy", stored / "policy.toml").returncode == 0
