"""What a model is: its terms, its strata, how its gaps are filled and how it is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from prodromal.models.inputs.coding import Block, Coding, learn_coding
from prodromal.models.inputs.columns import (
    Columns,
    Table,
    Values,
    any_gap,
    as_text,
    read_columns,
    take,
)
from prodromal.models.inputs.formula import Formula
from prodromal.models.inputs.imputation import MAX_IMPUTATIONS, Imputer, learn_imputer
from prodromal.stats.inputs import Flags, Floats, whole_number

# The name of the only stratum of a model that has none.
EVERYONE = "everyone"


class Learnt(NamedTuple):
    """What a design's formula and multiple imputation took from the training rows."""

    coding: Coding | None = None
    imputer: Imputer | None = None


@dataclass(frozen=True)
class Design:
    """A model's terms: `values`, then those of `formula`, then `indicators`.

    Each of `values` is a numeric column. Gaps are filled with the training median (a category's
    commonest level) before any transform; with `imputations`, each term is instead averaged over
    that many draws. `indicators` maps a new term's name to columns; the term is 1 where any of
    them is missing. Those columns need not be predictors, which gives a model of availability.

        Design(["age", "female", "ecog_mean", "ecog_gap"],
               {"age_missing": ["age"], "dyad_missing": ["ecog_mean", "ecog_gap"]})
        Design(formula="ns(age, df=3) + female * log(ptau217)", strata=["phase"], exempt=["age"])

    Each combination of the columns `strata` has its own baseline hazard. A term is free of the
    penalty if `exempt` names it, or names all its variables.
    """

    values: Sequence[str] = ()
    indicators: Mapping[str, Sequence[str]] = field(default_factory=dict)
    formula: str | None = None
    strata: Sequence[str] = ()
    exempt: Sequence[str] = ()
    imputations: int = 0
    learner: Literal["cox", "forest"] = "cox"

    def __post_init__(self) -> None:
        lists = [self.values, self.strata, self.exempt, *self.indicators.values()]
        if any(isinstance(names, str) for names in lists) or not all(map(len, lists[3:])):
            raise ValueError(
                "Give values, strata, exempt and each indicator as a list of names, like ['age']."
            )
        terms = self.terms
        if not terms:
            raise ValueError("A design needs at least one value or indicator, or a formula.")
        if repeated := sorted({term for term in terms if terms.count(term) > 1}):
            raise ValueError(f"A design lists {repeated} more than once. Name each term once.")
        if unknown := [name for name in self.exempt if name not in [*terms, *self._predictors]]:
            raise ValueError(f"exempt names {unknown}, but the model's terms are {terms}.")
        whole_number("imputations", self.imputations, minimum=0, maximum=MAX_IMPUTATIONS)
        if self.learner not in ("cox", "forest"):
            raise ValueError(f"learner is {self.learner!r} but must be 'cox' or 'forest'.")

    @cached_property
    def parsed(self) -> Formula | None:
        """The formula, if there is one."""
        return None if self.formula is None else Formula(self.formula)

    @property
    def terms(self) -> list[str]:
        """The terms' names, in order. A category or a spline is one term of several columns."""
        return [*self.values, *(self.parsed.terms if self.parsed else ()), *self.indicators]

    @property
    def columns(self) -> list[str]:
        """Every column that the model reads."""
        sources = [name for names in self.indicators.values() for name in names]
        return list(dict.fromkeys([*self._predictors, *sources, *self.strata]))

    @property
    def _predictors(self) -> list[str]:
        return list(dict.fromkeys([*self.values, *(self.parsed.variables if self.parsed else ())]))

    def read(self, data: Table, rows: int | None = None) -> Columns:
        """The checked columns."""
        names = self.columns
        return read_columns(data, names, rows, text=set(names) - set(self.values))

    def learn(self, training: Columns) -> Learnt:
        """Learn the formula's state and the imputation model. Neither sees the outcome."""
        coding = None if self.formula is None else learn_coding(self.formula, training)
        if not self.imputations or not self._predictors:
            return Learnt(coding)
        variables = {name: training[name] for name in [*self._predictors, *self.strata]}
        categories = [*self.strata, *(self.parsed.categories if self.parsed else ())]
        return Learnt(coding, learn_imputer(variables, categories))

    def block(self, columns: Columns, learnt: Learnt) -> Block:
        """The model's columns, unscaled. Gaps in `values` that still await their median are NaN."""
        x, names, terms = self._measured(columns, learnt.coding)
        if learnt.imputer is not None:
            lacking = any_gap(columns, self._predictors)
            if lacking.any():
                chances = learnt.imputer.even_chances(self.imputations)
                completed = learnt.imputer.complete(take(columns, lacking), chances)
                draws = self._measured(completed, learnt.coding).x
                x[:, lacking] = draws.reshape(len(x), self.imputations, lacking.sum()).mean(axis=1)
        flags = [any_gap(columns, sources) for sources in self.indicators.values()]
        return Block(np.vstack((x, *flags)), [*names, *self.indicators], [*terms, *self.indicators])

    def matrix(self, data: Table, rows: int | None = None) -> Floats:
        """The model's columns as [column, row], with everything learnt from these same rows."""
        columns = self.read(data, rows)
        return self.block(columns, self.learn(columns)).x

    def exempts(self, terms: Sequence[str]) -> Flags:
        """Which of `terms` are free of the penalty."""
        free = set(self.exempt)
        if self.parsed:
            free |= {term for term in self.parsed.terms if self.parsed.variables_of(term) <= free}
        return np.array([term in free for term in terms], np.bool_)

    def stratum_names(self, columns: Columns) -> Values:
        """Each row's stratum, such as "phase=ADNI2". A gap is a level of its own."""
        if not self.strata:
            return np.full(len(next(iter(columns.values()))), EVERYONE)
        parts = [np.char.add(f"{name}=", as_text(columns[name])) for name in self.strata]
        return np.array([", ".join(row) for row in zip(*parts, strict=True)])

    def _measured(self, columns: Columns, coding: Coding | None) -> Block:
        rows = len(next(iter(columns.values())))
        x = np.array([columns[name] for name in self.values]).reshape(len(self.values), rows)
        if coding is None:
            return Block(x, list(self.values), list(self.values))
        coded, names, terms = coding.block(columns)
        return Block(np.vstack((x, coded)), [*self.values, *names], [*self.values, *terms])


def require_design(name: str, given: object) -> None:
    """Refuse a bare list of columns or formula, where a `Design` is needed."""
    if not isinstance(given, Design):
        raise ValueError(
            f"{name} is a {type(given).__name__} but must be a Design, such as "
            "Design(['age', 'female']) or Design(formula='age + log(ptau217)')."
        )
