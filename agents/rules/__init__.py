"""The learning rules. Each file holds one rule's parameters, kernel and theory."""

from imitari.agents.rules.bayesian import Bayesian
from imitari.agents.rules.fictitious_play import FictitiousPlay
from imitari.agents.rules.gci import Gci
from imitari.agents.rules.pairwise import Pairwise
from imitari.agents.rules.reinforcement import Reinforcement

__all__ = ["Bayesian", "FictitiousPlay", "Gci", "Pairwise", "Reinforcement"]
