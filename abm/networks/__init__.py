"""Information networks: who sees whom, and where each group sits."""

from imitari.abm.networks import files, generators
from imitari.abm.networks.network import NETWORKS, Graph, Network

__all__ = ["NETWORKS", "Graph", "Network", "files", "generators"]
