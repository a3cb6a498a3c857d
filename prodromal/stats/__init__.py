"""Statistics: arrays in, named results out."""

from prodromal.stats.accuracy import Accuracy, brier_score, compare_accuracy, time_dependent_auc
from prodromal.stats.bootstrap import Comparison, Estimate, Paired, compare_c
from prodromal.stats.calibration import Calibration, RiskGroup, calibrate
from prodromal.stats.censoring import censoring_weights
from prodromal.stats.concordance import Concordance, harrell_c, uno_c
from prodromal.stats.curves import LogRank, SurvivalCurve, kaplan_meier, log_rank
from prodromal.stats.decisions import Decision, decision_curves
from prodromal.stats.errors import NoComparablePairsError, NotEstimableError
from prodromal.stats.horizon import observed_risk
from prodromal.stats.multiplicity import holm
from prodromal.stats.pooling import Coefficients, Pooled, Significance, pool
from prodromal.stats.regression import Errors, compare_errors

__all__ = [
    "Accuracy",
    "Calibration",
    "Coefficients",
    "Comparison",
    "Concordance",
    "Decision",
    "Errors",
    "Estimate",
    "LogRank",
    "NoComparablePairsError",
    "NotEstimableError",
    "Paired",
    "Pooled",
    "RiskGroup",
    "Significance",
    "SurvivalCurve",
    "brier_score",
    "calibrate",
    "censoring_weights",
    "compare_accuracy",
    "compare_c",
    "compare_errors",
    "decision_curves",
    "harrell_c",
    "holm",
    "kaplan_meier",
    "log_rank",
    "observed_risk",
    "pool",
    "time_dependent_auc",
    "uno_c",
]
