"""Information networks: who sees whom, and where each group sits."""

from imitari.abm.networks import from_file, generators
from imitari.abm.networks.network import NETWORKS, Graph, Network

__all__ = ["NETWORKS", "Graph", "Network", "from_file", "generators"]
