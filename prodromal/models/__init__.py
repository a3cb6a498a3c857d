"""Estimators, their cross-validation and their diagnostics. Arrays in, named results out."""

from typing import TYPE_CHECKING, Any

from prodromal.models.audit import Audit, audit_block
from prodromal.models.coding import DesignMatrix, design_matrix
from prodromal.models.completion import impute
from prodromal.models.cox_solver import ConvergenceError
from prodromal.models.cross_validation import CrossValidated, fit_pipeline, fit_predict, nested_cv
from prodromal.models.design import Design
from prodromal.models.fitted import FittedPipeline
from prodromal.models.folds import CVSettings
from prodromal.models.formula import Formula, FormulaError
from prodromal.models.hazard_ratios import CoxRegression, cox_regression, hazard_ratio
from prodromal.models.incidence import Predictions
from prodromal.models.permutation import PermutationTest
from prodromal.models.schoenfeld import Schoenfeld, schoenfeld_test
from prodromal.models.trajectory import MixedModel, mixed_model

if TYPE_CHECKING:
    from prodromal.models.cox import ElasticNetCox

__all__ = [
    "Audit",
    "CVSettings",
    "ConvergenceError",
    "CoxRegression",
    "CrossValidated",
    "Design",
    "DesignMatrix",
    "ElasticNetCox",
    "FittedPipeline",
    "Formula",
    "FormulaError",
    "MixedModel",
    "PermutationTest",
    "Predictions",
    "Schoenfeld",
    "audit_block",
    "cox_regression",
    "design_matrix",
    "fit_pipeline",
    "fit_predict",
    "hazard_ratio",
    "impute",
    "mixed_model",
    "nested_cv",
    "schoenfeld_test",
]


def __getattr__(name: str) -> Any:
    # scikit-learn takes about a second to import, and only this estimator needs it.
    if name == "ElasticNetCox":
        from prodromal.models.cox import ElasticNetCox

        return ElasticNetCox
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
