import networkx as nx
import numpy as np
import pytest
from jobs import SMALL
from scipy import stats

from imitari.abm.networks import NETWORKS
from imitari.abm.networks.wiring import Wirings
from imitari.scenarios import load_scenario

NODES, DRAWS = 24, 300
KEYS = np.random.default_rng(0).integers(2**62, size=DRAWS).tolist()


def made(parameters, key=0):
    graph = NETWORKS.read(parameters).graph(NODES, key)
    found = nx.empty_graph(NODES, nx.DiGraph if graph.directed else nx.Graph)
    found.add_edges_from(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True))
    assert found.number_of_edges() == len(graph.sources)
    assert nx.number_of_selfloops(found) == 0
    return found


def numbered(graph):
    return nx.convert_node_labels_to_integers(graph, ordering="sorted")


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"type": "ring", "degree": 4}, nx.circulant_graph(NODES, [1, 2])),
        ({"type": "ring", "degree": 1, "directed": True}, nx.cycle_graph(NODES, nx.DiGraph)),
        ({"type": "lattice"}, numbered(nx.grid_2d_graph(4, 6, periodic=True))),
        ({"type": "lattice", "rows": 3, "wrap": False}, numbered(nx.grid_2d_graph(3, 8))),
        (
            {"type": "lattice", "degree": 8},
            numbered(nx.strong_product(*map(nx.cycle_graph, (4, 6)))),
        ),
        ({"type": "random", "probability": 1}, nx.complete_graph(NODES)),
        ({"type": "random", "degree": 0}, nx.empty_graph(NODES)),
    ],
)
def test_fixed_networks_are_those_of_networkx(parameters, expected):
    assert nx.utils.graphs_equal(
        made(parameters), nx.from_dict_of_lists(nx.to_dict_of_lists(expected), type(expected))
    )


def features(graph):
    links = nx.to_numpy_array(graph, range(NODES))
    degrees, ring = links.sum(axis=0), np.trace(np.roll(links, 1, axis=0))
    triangles, mutual = np.trace(links @ links @ links), (links * links.T).sum()
    return [
        links.sum(),
        degrees.var(),
        degrees.max(),
        degrees[:3].sum(),
        degrees[-1],
        triangles,
        mutual,
        ring,
    ]


BLOCKS = {"type": "blocks", "sizes": [6, 18], "within": 0.5, "between": 0.1}
CHANCES = [[0.5, 0.1], [0.1, 0.5]]


@pytest.mark.parametrize(
    ("parameters", "reference"),
    [
        ({"type": "random", "degree": 4.6}, lambda s: nx.gnp_random_graph(NODES, 0.2, s)),
        (
            {"type": "random", "probability": 0.2, "directed": True},
            lambda s: nx.gnp_random_graph(NODES, 0.2, s, directed=True),
        ),
        (
            {"type": "small_world", "degree": 4, "rewire": 0.3},
            lambda s: nx.watts_strogatz_graph(NODES, 4, 0.3, s),
        ),
        ({"type": "scale_free", "degree": 4}, lambda s: nx.barabasi_albert_graph(NODES, 2, s)),
        (BLOCKS, lambda s: nx.stochastic_block_model([6, 18], CHANCES, seed=s)),
        (
            BLOCKS | {"directed": True},
            lambda s: nx.stochastic_block_model(
                [6, 18], CHANCES, seed=s, directed=True, sparse=False
            ),
        ),
    ],
)
def test_random_networks_match_networkx_in_distribution(parameters, reference):
    ours = np.array([features(made(parameters, key)) for key in KEYS])
    theirs = np.array([features(reference(seed)) for seed in range(DRAWS)])
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / DRAWS)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4 * error).all()


def test_in_a_directed_small_world_each_node_sees_its_degree():
    parameters = {"type": "small_world", "degree": 1, "rewire": 0.3, "directed": True}
    graphs = [made(parameters, key) for key in KEYS]
    assert {degree for graph in graphs for _, degree in graph.in_degree} == {1}
    moved = sum((v - u) % NODES != 1 for graph in graphs for u, v in graph.edges)
    assert stats.binomtest(moved, NODES * DRAWS, 0.3).pvalue > 1e-3


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("degree", [2, 150, 296, 298])
def test_a_small_world_of_any_density_keeps_its_links_distinct(degree, directed):
    parameters = {"type": "small_world", "degree": degree, "rewire": 1, "directed": directed}
    graph = NETWORKS.read(parameters).graph(300, 1)
    links = nx.DiGraph() if directed else nx.Graph()
    links.add_edges_from(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True))
    assert links.number_of_edges() == 300 * degree // (1 if directed else 2)
    assert set(links) == set(range(300))
    assert nx.number_of_selfloops(links) == 0


def test_a_nearly_complete_small_world_moves_a_link_to_any_free_node_alike():
    parameters = {"type": "small_world", "degree": 296, "rewire": 1, "directed": True}
    graphs = [NETWORKS.read(parameters).graph(300, key) for key in KEYS[:5]]
    # When a node's first link is moved, just the three nodes after it are free.
    ahead = np.concatenate([(graph.sources - graph.targets)[::296] % 300 for graph in graphs])
    assert set(ahead) == {1, 2, 3}
    assert stats.chisquare(np.bincount(ahead)[1:]).pvalue > 1e-3


def test_in_a_directed_scale_free_network_newcomers_see_older_nodes():
    graph = made({"type": "scale_free", "degree": 3, "directed": True})
    assert all(u < v for u, v in graph.edges)
    assert [degree for _, degree in graph.in_degree] == [0] * 3 + [3] * (NODES - 3)


def wirings(network, placement="random"):
    overrides = {"information.network": network, "population.b.placement": placement}
    return Wirings(load_scenario(SMALL, overrides | {"population.a.size": NODES - 4}).setup())


@pytest.mark.parametrize(("placement", "sign"), [("hubs", 1), ("periphery", -1)])
def test_placement_by_degree(placement, sign):
    drawn = wirings({"type": "scale_free", "degree": 4}, placement)
    for replicate in range(20):
        degrees = sign * drawn[replicate].degrees
        assert degrees[-4:].min() >= degrees[:-4].max()


def test_a_cluster_is_connected_and_lies_anywhere():
    drawn, ring = wirings("ring", "cluster"), nx.cycle_graph(NODES)
    clusters = [drawn[replicate].node_of[-4:] for replicate in range(200)]
    assert all(nx.is_connected(ring.subgraph(nodes.tolist())) for nodes in clusters)
    assert len(np.unique(clusters)) == NODES


@pytest.mark.parametrize("placement", ["random", "hubs"])
def test_ties_and_random_placement_favour_no_node(placement):
    drawn = wirings("ring", placement)
    nodes = np.array([drawn[replicate].node_of for replicate in range(600)])
    assert (np.sort(nodes) == np.arange(NODES)).all()
    for agent in (0, -1):
        assert stats.chisquare(np.bincount(nodes[:, agent], minlength=NODES)).pvalue > 1e-3


@pytest.mark.parametrize("redraw", [False, True])
def test_redraw(redraw):
    drawn = wirings({"type": "random", "degree": 4, "redraw": redraw})
    by_node = [drawn[each].degrees[drawn[each].node_of.argsort()].tolist() for each in range(2)]
    assert (by_node[0] != by_node[1]) == redraw
