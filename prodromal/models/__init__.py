"""Estimators, their cross-validation and their diagnostics. Arrays in, named results out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prodromal.models.audit import Audit, audit_block
    from prodromal.models.coding import DesignMatrix, design_matrix
    from prodromal.models.completion import impute
    from prodromal.models.cox import ElasticNetCox
    from prodromal.models.cox_solver import ConvergenceError
    from prodromal.models.cross_validation import (
        CrossValidated,
        fit_pipeline,
        fit_predict,
        nested_cv,
    )
    from prodromal.models.design import Design
    from prodromal.models.fitted import FittedPipeline
    from prodromal.models.folds import CVSettings
    from prodromal.models.formula import Formula, FormulaError
    from prodromal.models.hazard_ratios import CoxRegression, cox_regression, hazard_ratio
    from prodromal.models.incidence import Predictions
    from prodromal.models.permutation import PermutationTest
    from prodromal.models.random_intercept import RandomIntercept
    from prodromal.models.schoenfeld import Schoenfeld, schoenfeld_test
    from prodromal.models.trajectory import MixedModel, mixed_model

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
    "RandomIntercept",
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

# Imported on first use: reading a study file should not wait for Numba or scikit-learn.
_HOMES = {
    "audit": ("Audit", "audit_block"),
    "coding": ("DesignMatrix", "design_matrix"),
    "completion": ("impute",),
    "cox": ("ElasticNetCox",),
    "cox_solver": ("ConvergenceError",),
    "cross_validation": ("CrossValidated", "fit_pipeline", "fit_predict", "nested_cv"),
    "design": ("Design",),
    "fitted": ("FittedPipeline",),
    "folds": ("CVSettings",),
    "formula": ("Formula", "FormulaError"),
    "hazard_ratios": ("CoxRegression", "cox_regression", "hazard_ratio"),
    "incidence": ("Predictions",),
    "permutation": ("PermutationTest",),
    "random_intercept": ("RandomIntercept",),
    "schoenfeld": ("Schoenfeld", "schoenfeld_test"),
    "trajectory": ("MixedModel", "mixed_model"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
