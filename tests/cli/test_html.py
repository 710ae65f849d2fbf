"""The HTML page, and the parts of the report that it is drawn from."""

import html
import re

import pytest
from fleet import edit, write_fleet
from kafkalab import encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import about, ask, ask_node, run
from metadata_log import append


def page_of(*arguments):
    """The markup of each section, by its title."""
    page = run(*arguments, "-o", "html").stdout
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
    return dict(re.findall(r"<section><h2>(.*?)</h2>(.*?)</section>", page, re.DOTALL))


def words(markup):
    return " ".join(html.unescape(re.sub("<.*?>", " ", re.sub("</?code>", "`", markup))).split())


def matrix_of(page):
    """By nodes and family, what the legend says of the cell's symbols. Colour plays no part."""
    markup = page["Rules by node and family"]
    legend = dict(re.findall(r"<li><b .*?>(.)</b> (.*?)</li>", markup))
    families = re.findall("<span>(.*?)</span>", markup)
    return {
        nodes: {
            family: ", ".join(legend[symbol] for symbol in words(cell))
            for family, cell in zip(families, re.findall("<td.*?</td>", row), strict=True)
        }
        for nodes, row in re.findall(r'<th scope="row"><b>(.*?)</b>(.*)', markup)
    }


def families_of(node):
    return {each["family"]: (each["passed"], each["not_examined"]) for each in node["families"]}


@pytest.fixture
def running(stage):
    world = stage("kraft")
    for node in world.nodes:
        faults.hold_lock(node)
        append(node, encode.broker(1))
    return world


def test_a_nodes_families_add_up_to_its_report(node):
    report = ask_node(node, "start").report
    passed, gaps = report["passed"], [gap["rule"] for gap in report["not_examined"]]
    rules = passed + gaps + [finding["rule"] for finding in report["findings"]]
    assert families_of(report["nodes"][0]) == {
        family: tuple(
            sum(rule.startswith(family + ".") for rule in each) for each in (passed, gaps)
        )
        for family in {rule.split(".")[0] for rule in rules}
    }


def test_the_matrix_tells_passed_from_not_examined_and_not_applicable(migrated):
    faults.meta_version(1)(migrated)
    folder = take_facts(migrated.world)
    matrix = matrix_of(page_of("cluster", "rollback", folder))
    zookeeper = next(name for name in matrix if name.startswith("zk"))
    assert matrix["1"]["meta"].startswith("refuse")
    assert matrix["1"]["log"] == "partly examined"
    assert (matrix["1"]["zookeeper"], matrix[zookeeper]["meta"]) == ("not applicable",) * 2
    assert matrix["100"]["space"] != "not examined"
    assert "passed" in matrix["100"].values()

    edit(folder, "controller0", lambda facts: facts["directories"][0]["probed"].remove("space"))
    matrix = matrix_of(page_of("cluster", "rollback", folder))
    assert (matrix["100"]["space"], matrix["1"]["space"] == "not examined") == (
        "not examined",
        False,
    )


def test_a_finding_of_no_node_has_a_row_of_its_own(migrated):
    folder = take_facts(migrated.world)
    (folder / "broker1.json").unlink()
    matrix = matrix_of(page_of("cluster", "rollback", folder))
    assert matrix["The cluster as a whole"]["cluster"] == "unknown"


@pytest.mark.parametrize("question", ["rollback", "upgrade --to 4.1", "retire --nodes 1"])
def test_it_shows_where_the_cluster_stands_and_the_next_step(migrated, question):
    arguments = ["cluster", *question.split(), take_facts(migrated.world)]
    report = ask(*arguments).report
    procedures = [report["procedure"]] if report["procedure"] else []
    procedures = procedures or [node["procedure"] for node in report["nodes"] if node["procedure"]]
    text = words(page_of(*arguments)["Where the cluster stands"])
    assert any(procedure["ahead"] for procedure in procedures)
    for procedure in procedures:
        assert f"Now {procedure['position']}" in text
        assert all(f"Next {step['action']}" in text for step in procedure["ahead"][:1])
    assert ("The verdict is not go" in text) == (report["verdict"] != "go")


def test_an_upgrades_steps_are_in_their_order(running):
    page = page_of("cluster", "upgrade", "--to=4.1", write_fleet(running, 20))
    assert re.findall("<h3>(.*?)</h3>", page["Where the cluster stands"]) == [
        "Node 100",
        "Nodes 1, 102-120",
    ]


def test_a_single_node_has_its_step_and_commands(migrated):
    step = ask_node(migrated, "rollback").report["nodes"][0]["procedure"]["ahead"][0]
    text = words(page_of("rollback", *about(migrated))["Where the node stands"])
    assert step["changes"] and step["commands"]
    assert all(each in text for each in [step["action"], *step["changes"], *step["commands"]])


def test_the_quorum_says_who_runs_and_leads(running):
    folder = take_facts(running)
    assert ask("cluster", "restart", folder).report["quorums"] == [
        {
            "kind": "kraft",
            "voters": [{"node": "100", "running": True, "leads": True}],
            "has_majority": True,
        }
    ]
    page = page_of("cluster", "restart", folder)
    assert "A majority of the voters is running" in page["Quorum"]
    assert re.findall("--nodes (\\d+)", page["Batches"]) == ["1", "100"]

    (folder / "controller0.json").unlink()
    for options, running_, said in [
        ([], None, "do not show"),
        (["--absent=100"], False, "No majority"),
    ]:
        (quorum,) = ask("cluster", "restart", folder, *options).report["quorums"]
        assert (quorum["voters"][0]["running"], quorum["has_majority"]) == (running_, False)
        assert said in page_of("cluster", "restart", folder, *options)["Quorum"]


def test_a_migration_has_two_quorums(migrated):
    report = ask("cluster", "rollback", take_facts(migrated.world)).report
    zookeeper = next(node["node"] for node in report["nodes"] if node["node"].startswith("zk"))
    assert [(each["kind"], each["voters"], each["has_majority"]) for each in report["quorums"]] == [
        (kind, [{"node": name, "running": False, "leads": False}], False)
        for kind, name in (("kraft", "100"), ("zookeeper", zookeeper))
    ]


def test_in_a_large_cluster_the_odd_nodes_stand_out(migrated):
    def change(number, facts):
        if number in (150, 250):
            facts["service"]["version"] = "3.8.1"
            facts["directories"][0]["mount"]["options"] = ["ro"]

    page = page_of("cluster", "rollback", write_fleet(migrated.world, 300, change))
    matrix = matrix_of(page)
    assert matrix["150, 250"]["mount"].startswith("refuse")
    assert ("102-149, 151-249, 251-400" in str(list(matrix)), len(matrix) < 7) == (True, True)
    assert re.search(r"Kafka 3\.8\.1 KRaft broker 150, 250 ", words(page["Releases"]))
    assert page["Hosts and disks"].count("<td>broker") == 300


def test_text_from_the_facts_stays_text(running):
    nasty = '<img src="x">`<b onclick=x>`'

    def change(facts):
        facts["host"] = facts["config"]["rack"] = facts["service"]["version"] = nasty
        facts["directories"][0]["disks"]["physical"] = [nasty]

    folder = take_facts(running)
    edit(folder, "broker1", change)
    page = run("cluster", "restart", folder, "-o", "html").stdout
    assert "&lt;img" in page
    assert not re.search("<img|<b onclick|<script|<link|url\\(", page)
