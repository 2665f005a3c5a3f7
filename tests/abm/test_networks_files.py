from functools import partial

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import SMALL, assert_same

from imitari.abm.networks.files import FromFile, carry
from imitari.agents.files import Files
from imitari.runs import run
from imitari.scenarios import ScenarioError, load_scenario


def contents(network):
    labels, graph = network.labels(0).tolist(), network.graph(0, 0)
    return labels, {
        (labels[u], labels[v]) for u, v in zip(graph.sources, graph.targets, strict=True)
    }


def read(text, **options):
    files = Files(None, {"e": text.encode()})
    return contents(
        FromFile.model_validate({"path": "e", "directed": True} | options, context=files)
    )


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2,10\n7",
        "1 2\n  2\t 10\n7\n",
        "\ufeffSource;Target;Weight\r\n1;2;0,5\r\n2;10;1,5\r\n7;;\r\n;;\r\n",
        "My network\n\nto,from\n2,1\n10,2\n,7\n",
        "# a comment\n% another\nu v\n1 2\n2 10\n7",
        ",u,v,weight\n0,1,2.0,4\n1,2,10.0,4\n2,7,,\n",
        "id,source,target\n0,1,2\n1,2,10\n2,1,2\n3,7,7\n",
        "1 2 {'weight': 1, 'c': 2}\n2 10 {}\n7",
        "1.000e+00 2.000e+00\n2.000e+00 1.000e+01\n7.000e+00\n",
        "1,2,0.5\n2,10,3\n7,7,0\n",
    ],
)
def test_an_edge_list_as_people_save_it(text):
    assert read(text) == ([1, 2, 7, 10], {(1, 2), (2, 10)})


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("#a b#1\nb#1 NA", {("#a", "b#1"), ("b#1", "NA")}),
        ("Ann Lee,Bo Li\nBo Li,O'Neil", {("Ann Lee", "Bo Li"), ("Bo Li", "O'Neil")}),
        ("007,7\n7,8", {("007", "7"), ("7", "8")}),
        ("go,to\nfrom,to\nto,go", {("go", "to"), ("from", "to"), ("to", "go")}),
    ],
)
def test_labels_are_kept(text, links):
    assert read(text)[1] == links


def test_columns_can_be_named_or_numbered():
    text = "wave,who,whom\n1,a,b\n1,b,c"
    for options in ({"columns": ["whom", "who"]}, {"columns": [3, 2], "header": True}):
        assert read(text, **options)[1] == {("b", "a"), ("c", "b")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 1 2\n1 2\n2 3\n3", "adjacency list"),
        ("#save.py now\n0 1 2\n1 2\n2 3\n3 4\n4 5\n5", "adjacency list"),
        ("0 1 2\n1 2 3\n2 3 4\n3 4 0\n4 0 1", "adjacency list"),
        ("0,1,1,0\n1,0,0,1\n1,0,0,1\n0,1,1,0", "matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0", "matrix"),
        ('"from" "to"\n"1" 5 6\n"2" 6 7', "more cells"),
        ("wave,who,whom\n1,2,3\n1,3,4", "which two columns"),
        ("source,target,weight\na,b,1\na,c,0", "line 3 has a weight of zero"),
        ('a,b\n"b,c\nc",d', "line 2 .* stray quote"),
        ("source,target\na,\nb,\na,", "nothing in column 2"),
        ("a\nb", "one column"),
        ("source,target", "no rows"),
        ("\n", "empty"),
    ],
)
def test_other_layouts_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("first", "hint"),
    [("who,whom", "header: true"), ("n1,N2", "'N2' and 'n2'"), (None, "alone on a row")],
)
def test_a_wrong_number_of_nodes_is_explained(tmp_path, first, hint):
    rows = [first, *(f"n{i},n{i + 1}" for i in range(9))] if first else ["a,b"]
    (tmp_path / "e.csv").write_text("\n".join(rows))
    with pytest.raises(ScenarioError, match=hint):
        load_scenario(SMALL, {"information.network": {"type": "file", "path": tmp_path / "e.csv"}})


def run_on(network):
    return run(SMALL, overrides={"information.network": network})


@pytest.mark.parametrize("directed", [False, True])
def test_one_graph_from_any_source_gives_the_same_results(tmp_path, directed):
    graph = nx.gnm_random_graph(10, 25, seed=1, directed=directed)
    nx.set_edge_attributes(graph, 1.5, "weight")
    expected = run_on(graph)
    writers = {
        "a.txt": nx.write_edgelist,
        "b.csv": partial(nx.write_edgelist, delimiter=",", data=False),
        "c.txt": nx.write_weighted_edgelist,
        "d.csv": lambda graph, path: nx.to_pandas_edgelist(graph)[::-1].to_csv(path),
        "e.graphml": nx.write_graphml,
    }
    for name, write in writers.items():
        write(graph, tmp_path / name)
        assert_same(
            run_on({"type": "file", "path": tmp_path / name, "directed": directed}), expected
        )
    assert_same(run_on((nx.MultiDiGraph if directed else nx.MultiGraph)(graph)), expected)


def test_labels_and_isolated_nodes_reach_the_agents_table(tmp_path):
    graph = nx.relabel_nodes(nx.star_graph(8, nx.Graph), lambda n: f"#{n} é")
    graph = nx.DiGraph(graph.edges)
    graph.add_node("alone")
    nx.write_graphml(graph, tmp_path / "g.graphml")
    for network in (graph, {"type": "file", "path": tmp_path / "g.graphml"}):
        agents = run_on(network).agents.query("replicate == 2")
        assert dict(zip(agents.node, agents.degree, strict=True)) == dict(graph.in_degree)


LABELS = st.text("ab1,; #%\"'|\t(", min_size=1, max_size=4).map(lambda text: f"{text.strip()}x")


@given(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=6))
def test_any_labels_survive_from_python(links):
    graph, files = nx.DiGraph(links), Files(None)
    labels, found = contents(FromFile.model_validate(carry(graph, files), context=files))
    assert (labels, found) == (sorted(graph), {(u, v) for u, v in links if u != v})
