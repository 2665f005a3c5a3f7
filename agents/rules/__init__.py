"""The learning rules. Each file holds one rule's parameters, kernel and theory."""

from imitari.agents.rules.bayesian import Bayesian
from imitari.agents.rules.ewa import Ewa
from imitari.agents.rules.fictitious_play import FictitiousPlay
from imitari.agents.rules.gci import Gci
from imitari.agents.rules.mental_replicator import MentalReplicator
from imitari.agents.rules.pairwise import Pairwise
from imitari.agents.rules.reinforcement import Reinforcement
from imitari.agents.rules.rule_learning import RuleLearning

__all__ = [
    "Bayesian",
    "Ewa",
    "FictitiousPlay",
    "Gci",
    "MentalReplicator",
    "Pairwise",
    "Reinforcement",
    "RuleLearning",
]
