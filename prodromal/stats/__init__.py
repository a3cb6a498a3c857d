"""Survival statistics: arrays in, named results out."""

from prodromal.stats.bootstrap import Comparison, Estimate, Paired, compare_c
from prodromal.stats.censoring import censoring_weights
from prodromal.stats.concordance import Concordance, harrell_c, uno_c
from prodromal.stats.curves import LogRank, SurvivalCurve, kaplan_meier, log_rank
from prodromal.stats.errors import NoComparablePairsError, NotEstimableError
from prodromal.stats.multiplicity import holm

__all__ = [
    "Comparison",
    "Concordance",
    "Estimate",
    "LogRank",
    "NoComparablePairsError",
    "NotEstimableError",
    "Paired",
    "SurvivalCurve",
    "censoring_weights",
    "compare_c",
    "harrell_c",
    "holm",
    "kaplan_meier",
    "log_rank",
    "uno_c",
]
