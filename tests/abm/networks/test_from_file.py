from functools import partial

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import SMALL, assert_same

from imitari.abm.networks.from_file import NetworkFile, carry
from imitari.common.input_files import Files
from imitari.runs import run
from imitari.scenarios import ScenarioError, load_scenario


def contents(network):
    labels, graph = network.labels(0).tolist(), network.graph(0, 0)
    return labels, {
        (labels[u], labels[v]) for u, v in zip(graph.sources, graph.targets, strict=True)
    }


def network(text, path="e", **options):
    files = Files(None, {path: text.encode()})
    return NetworkFile.model_validate({"path": path} | options, context=files)


def read(text, **options):
    return contents(network(text, **{"directed": True} | options))


def from_python(graph, **options):
    files = Files(None)
    return NetworkFile.model_validate(carry(graph, files) | options, context=files)


def graphml(body, default="directed"):
    return f'<graphml><graph edgedefault="{default}">{body}</graph></graphml>'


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
        ("1,2\n2,\n3,1", "line 2 has only one end"),
        ("1,2\n2,3\n,3.0", "line 3 has only one end"),
        ("source,target,weight\na,b,1\n,c,2", "line 3 has only one end"),
        ("source,target,weight\na,b,1\n,,2", "line 3 has only one end"),
        ("1 2 1.0e+00\n2 3 0.0e+00", "line 2 has a weight of zero"),
        ("source,target\na,\nb,", "nothing in column 2"),
        ("source;target\n2;1.200\n1.200;3", "'1.200' has no clear place"),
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
    [
        ("who,whom", "header: true"),
        ("n1,N2", "'N2' and 'n2'"),
        ("1,1E+00", "'1' and '1E.00'"),
        (None, "alone on a row"),
    ],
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
        network = {"type": "file", "path": tmp_path / name, "directed": directed}
        assert_same(
            run_on(network), expected, notes=False
        )  # which say what each file holds in vain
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


@given(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=6), st.dictionaries(LABELS, LABELS))
def test_any_labels_survive_from_python(links, attributes):
    graph = nx.DiGraph([(u, v, attributes) for u, v in links])
    labels, found = contents(from_python(graph, order="text"))
    assert (labels, found) == (sorted(graph), {(u, v) for u, v in links if u != v})


@pytest.mark.parametrize(
    "labels",
    [
        ["n0", "n2", "n9", "n10", "n11", "n100"],
        ["2", "10", "Bob", "ann", "ann b", "ann2", "anna"],
        ["a2_9", "a2_10", "a10_1", "b1_1"],
        ["(0, 2)", "(0, 10)", "(2, 0)", "(10, 0)"],
        ["007", "7", "08", "10"],
        ["-10", "-2.5", "0.25", "0.5", "3", "10.5"],
        ["1.1", "1.2", "1.10", "2.1"],
        ["9", "1" + "0" * 20, "1" + "0" * 19 + "1"],
    ],
)
def test_nodes_are_in_natural_order_or_in_that_of_text(labels):
    graph = nx.path_graph(labels[::-1], nx.DiGraph)
    rows = "\n".join(["source,target", *(f'"{u}","{v}"' for u, v in graph.edges)])
    xml = "\n".join(nx.generate_graphml(graph))
    for options, expected in (({}, labels), ({"order": "text"}, sorted(labels))):
        assert read(rows, **options) == (expected, set(graph.edges))
        assert read(xml, path="g.graphml", **options) == (expected, set(graph.edges))
        assert contents(from_python(graph, **options)) == (expected, set(graph.edges))


def test_integers_go_by_value_in_either_order():
    assert read("10,2\n2,-1", order="text")[0] == [-1, 2, 10]


def test_in_order_puts_the_third_agent_on_the_third_node():
    star = nx.Graph(("n2", f"n{i}") for i in range(12) if i != 2)
    settings = {"population": {"a": {"size": 12, "placement": "in_order"}}}
    model = load_scenario(SMALL, settings | {"information.network": star}).model()
    assert model.degrees.tolist() == [1, 1, 11] + [1] * 9


def test_a_blank_end_is_skipped_if_allowed_or_if_every_node_is_declared():
    allowed = network("a,b\nb,\nc,", allow_blanks=True)
    assert contents(allowed) == contents(network("a\nb\nc\na,b")) == (["a", "b", "c"], {("a", "b")})
    assert allowed.ignored() == ["Links with a blank end are skipped (1, from line 2)."]


WEIGHTS = "Weights are not used: every link counts the same."


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("source,target\na,b\nc", []),
        ("a b {}\nb c {}", []),
        ("a,b,0.5\nb,c,2", [WEIGHTS]),
        ("Year,From,To,Weight\n1,a,b,2", [WEIGHTS, "Other columns are not used: Year."]),
        ("a b {'weight':2}\nb c {'weight':3}", ["Other columns are not used: column 3."]),
        ("a,b\nb,b\nc,c", ["Self-loops are dropped (2)."]),
        ("a,b\nb,a\na,b", ["A link listed again, in either direction, counts once (2 dropped)."]),
    ],
)
def test_what_an_edge_list_holds_in_vain_is_said(text, sentences):
    assert network(text).ignored() == sentences


def test_what_a_graph_holds_in_vain_is_said():
    graph = nx.MultiDiGraph(
        [(1, 2, {"weight": 0}), (1, 2, {"weight": 2, "kind": "kin"}), (3, 3, {})]
    )
    for read_from in (from_python(graph), network("".join(nx.generate_graphml(graph)), "g.xml")):
        weights, others, loops, repeats = read_from.ignored()
        assert weights.endswith("even one of weight zero (1).")
        assert others.endswith("not used: kind.")
        assert loops == "Self-loops are dropped (1)."
        assert repeats == "A link listed again counts once (1 dropped)."
    assert from_python(nx.path_graph(3)).ignored() == from_python(nx.empty_graph(3)).ignored() == []


A_TO_B = '<node id="a"/><node id="b"/><edge source="a" target="b"/>'


def test_graphml_is_read_with_its_nested_graphs_and_each_links_direction():
    inner = '<graph edgedefault="undirected"><node id="d"/><edge source="d" target="a"/></graph>'
    text = graphml(f'{A_TO_B}<node id="c">{inner}</node><edge source="b" target="c" directed="0"/>')
    assert contents(network(text, "g.xml"))[1] == set(map(tuple, ["ab", "ad", "da", "bc", "cb"]))
    mutual = network(text, "g.xml", directed=False)
    assert mutual.mean_degree(4) == 6 / 4
    assert mutual.ignored() == ["Directions are not used, as directed is false."]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (graphml(f"{A_TO_B}</graph><graph>{A_TO_B}"), {}, "holds 2 graphs"),
        (graphml(A_TO_B + '<node id="a"/>'), {}, "two nodes with the id 'a'"),
        (graphml(A_TO_B + '<edge source="a"/>'), {}, "has no target"),
        (graphml(A_TO_B + "<hyperedge/>"), {}, "hyperedges"),
        (graphml(A_TO_B, "Directed"), {}, "names no direction"),
        (graphml(A_TO_B)[:-3], {}, "not valid GraphML"),
        ("<gexf/>", {}, "starts with <gexf>"),
        (graphml(A_TO_B, "undirected"), {"directed": True}, "Remove directed"),
        (graphml(A_TO_B), {"header": True}, "is for edge lists"),
    ],
)
def test_graphml_that_would_be_misread_is_refused(text, options, cause):
    with pytest.raises(ValueError, match=cause):
        network(text, "g.graphml", **options)
