"""Ways from many classes to one number. Importing a strategy's module registers it."""

from mcroc.strategies.auc_mu import AucMu
from mcroc.strategies.ecoc import Ecoc
from mcroc.strategies.hand_till import HandTill
from mcroc.strategies.mossman import MossmanVus
from mcroc.strategies.one_vs_all import MicroOneVsAll, OneVsAll, WeightedOneVsAll
from mcroc.strategies.ordered import OrderedVus
from mcroc.strategies.pairwise import Pairwise
from mcroc.strategies.partial import Partial
from mcroc.strategies.protocol import Problem, Reduction, Strategy, TupleStatistic, TupleValue
from mcroc.strategies.registry import get_strategy, register, strategy_names
from mcroc.strategies.vus import Vus

__all__ = [
    "AucMu",
    "Ecoc",
    "HandTill",
    "MicroOneVsAll",
    "MossmanVus",
    "OneVsAll",
    "OrderedVus",
    "Pairwise",
    "Partial",
    "Problem",
    "Reduction",
    "Strategy",
    "TupleStatistic",
    "TupleValue",
    "Vus",
    "WeightedOneVsAll",
    "get_strategy",
    "register",
    "strategy_names",
]
