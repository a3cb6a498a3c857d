"""Turn a formula into columns, with levels, knots and centres learnt from training rows."""

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from pydantic import ConfigDict, PositiveFloat
from pydantic.dataclasses import dataclass

from prodromal.models.inputs.columns import (
    Columns,
    Table,
    Values,
    any_gap,
    as_text,
    by_frequency,
    gaps,
    is_text,
    label,
    positions,
    read_columns,
    take,
)
from prodromal.models.inputs.formula import FUNCTIONS, OPERATORS, SPLINES, Factor, Formula
from prodromal.models.inputs.matrix import MAX_PREDICTORS
from prodromal.models.inputs.splines import place_knots, spline_basis
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats

MAX_LEVELS = 200
DOMAINS = "A log needs values above 0, a root 0 or more, and a divisor any but 0."
# What is saved may come back from any file, so it is checked whenever it is built.
SAVED = ConfigDict(extra="forbid", allow_inf_nan=False)


class UndefinedError(NotEstimableError):
    """A part of a formula, `expression`, has no finite value in the rows that `rows` flags."""

    expression: ast.expr
    rows: Flags


class Block(NamedTuple):
    """Named columns as [column, row], each with the term that it belongs to."""

    x: Floats
    names: list[str]
    terms: list[str]


@dataclass(frozen=True, config=SAVED)
class Coding:
    """What a formula learnt from its training rows.

    `fills` has each variable's median, or commonest level; a variable that nobody had is absent,
    and its terms get no columns. `levels` start with the reference. `centres` has the mean and
    divisor of each center() and scale().
    """

    formula: str
    fills: dict[str, float | str]
    levels: dict[str, list[str]]
    knots: dict[str, list[float]]
    centres: dict[str, tuple[float, PositiveFloat]]

    @cached_property
    def parsed(self) -> Formula:
        return Formula(self.formula)

    def block(self, columns: Columns) -> Block:
        """The formula's columns. Gaps take `fills`, and an unseen level counts as the reference."""
        rows = len(next(iter(columns.values())))
        filled = self._filled(columns)
        coded = {factor.name: self._code(factor, filled) for factor in self._factors()}
        present = [{f.name for f in term} for term in self.parsed.factors_of.values()]
        x: list[Values | int] = []
        names, terms = [], []
        for term, own in zip(self.parsed.factors_of, present, strict=True):
            if not own <= coded.keys():
                continue
            sides = []
            for factor in self.parsed.factors_of[term]:
                # As in R, a category keeps its reference only if no other term stands for it.
                spanned = own - {factor.name} in [set(), *present]
                sides.append(coded[factor.name][spanned and factor.name in self.levels :])
            if len(x) + prod(map(len, sides)) > MAX_PREDICTORS:
                raise NotEstimableError(f"{term} takes the model past {MAX_PREDICTORS:,} columns.")
            for parts in product(*sides):
                names.append(":".join(name for name, _ in parts))
                x.append(prod(column for _, column in parts))
                terms.append(term)
        return Block(np.array(x, np.float64).reshape(len(x), rows), names, terms)

    def unseen(self, columns: Columns) -> dict[str, int]:
        """For each category that has them, how many rows have a level that training lacked."""
        counts = {}
        for factor in self._factors():
            if factor.name in self.levels:
                values = columns[factor.variables[0]]
                new = (positions(values, self.levels[factor.name]) < 0) & ~gaps(values)
                if new.any():
                    counts[factor.name] = int(new.sum())
        return counts

    def refuse_unseen(self, columns: Columns) -> None:
        for name, count in self.unseen(columns).items():
            raise NotEstimableError(
                f"{name} has a level that the model never saw, in {count:,} rows. It knows "
                f"{', '.join(self.levels[name])}. Recode those rows, or leave the value empty."
            )

    def _factors(self) -> Iterator[Factor]:
        return (f for f in self.parsed.factors.values() if self.fills.keys() >= set(f.variables))

    def _filled(self, columns: Columns) -> Columns:
        filled = {}
        for name, fill in self.fills.items():
            values = as_text(columns[name]) if isinstance(fill, str) else columns[name]
            if is_text(values) and not isinstance(fill, str):
                raise ValueError(f"{name} holds text, but the model was fitted to numbers.")
            filled[name] = np.where(gaps(values), fill, values)
        return filled

    def _code(self, factor: Factor, filled: Columns) -> list[tuple[str, Values]]:
        if factor.name in self.levels:
            variable, levels = factor.variables[0], self.levels[factor.name]
            place = positions(filled[variable], levels).clip(0)
            return [(f"{variable}={level}", place == k) for k, level in enumerate(levels)]
        values = self._evaluate(factor.expression, filled)
        if factor.wrapper is None:
            return [(factor.name, values)]
        basis = spline_basis(values, self.knots[factor.name], natural=factor.wrapper == "ns")
        return [(f"{factor.name}[{k}]", column) for k, column in enumerate(basis, 1)]

    def _evaluate(self, node: ast.expr, filled: Columns, learning: bool = False) -> Floats:
        def inner(child: ast.expr) -> Floats:
            return self._evaluate(child, filled, learning)

        with np.errstate(all="ignore"):
            match node:
                case ast.Name(name):
                    if is_text(filled[name]):
                        raise NotEstimableError(f"{name} holds text, where a number is needed.")
                    return filled[name]
                case ast.Constant(number):
                    values = np.array(number)
                case ast.Compare(ast.Name(name), [test], [ast.Constant(str(level))]):
                    values = OPERATORS[type(test)](as_text(filled[name]), level)
                case ast.UnaryOp(_, child):
                    values = -inner(child)
                case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                    values = OPERATORS[type(operator)](inner(left), inner(right))
                case ast.Call(ast.Name(name), [child]) if name in FUNCTIONS:
                    values = FUNCTIONS[name](inner(child))
                case ast.Call(ast.Name(name), [child]):
                    values, key = inner(child), ast.unparse(node)
                    if learning:
                        scaled = name == "scale" and np.ptp(values) > 0
                        spread = float(values.std(ddof=1)) if scaled else 1.0
                        self.centres[key] = float(values.mean()), spread
                    values = (values - self.centres[key][0]) / self.centres[key][1]
        result = np.asarray(values, np.float64)
        if (rows := ~np.isfinite(result)).any():
            error = UndefinedError(
                f"{ast.unparse(node)} is undefined or infinite in {rows.sum():,} of {rows.size:,} "
                f"rows. {DOMAINS} Shift the variable, as in log(x + 1), or leave those rows out."
            )
            error.expression, error.rows = node, rows
            raise error
        return result


def learn_coding(formula: str, training: Columns) -> Coding:
    """Learn the fills, and then everything else from the filled rows."""
    coding = Coding(formula, {}, {}, {}, {})
    for name in coding.parsed.variables:
        values = training[name][~gaps(training[name])]
        if len(values):
            category = is_text(values) or name in coding.parsed.categories
            coding.fills[name] = by_frequency(values)[0] if category else float(np.median(values))
    filled = coding._filled(training)
    for factor in coding._factors():
        first = filled[factor.variables[0]]
        bare = factor.wrapper is None and isinstance(factor.expression, ast.Name)
        if factor.wrapper == "C" or (bare and is_text(first)):
            levels = [label(level) for level in by_frequency(first)]
            if len(levels) > MAX_LEVELS:
                raise NotEstimableError(f"{factor.name} has over {MAX_LEVELS} levels, too many.")
            if factor.reference is not None:
                levels = [label(level) for level in np.unique(first).tolist()]
            coding.levels[factor.name] = list(
                dict.fromkeys([factor.reference or levels[0], *levels])
            )
            continue
        values = coding._evaluate(factor.expression, filled, learning=True)
        if factor.wrapper is not None:
            # Filled gaps would draw the knots together at the median.
            recorded = ~any_gap(training, factor.variables)
            sample = values[recorded] if recorded.any() else values
            coding.knots[factor.name] = place_knots(sample, factor.df - SPLINES[factor.wrapper])
    return coding


def refuse_absent_levels(formula: Formula, columns: Columns) -> None:
    """Catch a mistyped level. It is checked on all rows, as a fold may lack a true one."""
    for factor in formula.factors.values():
        named = [(factor.variables[0], factor.reference)] if factor.reference is not None else []
        for node in ast.walk(factor.expression):
            match node:
                case ast.Compare(ast.Name(name), _, [ast.Constant(str(level))]):
                    named.append((name, level))
        for name, level in named:
            levels = [label(value) for value in by_frequency(columns[name])]
            if level not in levels:
                raise NotEstimableError(
                    f"In {factor.name}, nobody has the level {level!r}. "
                    f"The levels are {', '.join(levels[:MAX_LEVELS])}."
                )


class DesignMatrix(NamedTuple):
    """`x` is [row, column] for the rows flagged `complete`. `terms` has each term's columns."""

    x: Floats
    names: list[str]
    terms: dict[str, list[int]]
    complete: Flags
    coding: Coding


def design_matrix(formula: str, data: Table, coding: Coding | None = None) -> DesignMatrix:
    """A formula's columns, unscaled, for the rows that have all its variables.

    Pass an earlier result's `coding` to give other data the same levels, knots and centres.
    """
    parsed = Formula(formula)
    columns = read_columns(data, parsed.variables, None, text=parsed.variables)
    complete = ~any_gap(columns, parsed.variables)
    if not complete.any():
        raise NotEstimableError(f"Nobody has all of {', '.join(parsed.variables)}.")
    columns = take(columns, complete)
    if coding is None:
        refuse_absent_levels(parsed, columns)
        coding = learn_coding(formula, columns)
    elif coding.formula != formula:
        raise ValueError(f"coding was learnt for {coding.formula!r}, not for {formula!r}.")
    coding.refuse_unseen(columns)
    block = coding.block(columns)
    terms = {term: [j for j, own in enumerate(block.terms) if own == term] for term in parsed.terms}
    return DesignMatrix(np.ascontiguousarray(block.x.T), block.names, terms, complete, coding)
