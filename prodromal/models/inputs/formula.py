"""Read a model formula, refusing all but a short list of functions, names and literals.

formulaic expands the operators into terms. It would pass a term's text to `eval`, so terms are
instead checked here and computed by `coding`, which walks their syntax trees.
"""

import ast
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from prodromal.models.inputs.columns import label

MAX_CHARACTERS = 10_000
MAX_TERMS = 2000
MAX_DEPTH = 30
MAX_SPLINE_DF = 20

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": np.positive,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}
LEARNT = ("center", "scale")
# Each spline's fewest columns, which is what it has without an interior knot.
SPLINES = {"ns": 1, "bs": 3}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
ALLOWED = (
    f"A term may use variables, numbers, + - * / **, a comparison and "
    f"{', '.join([*FUNCTIONS, *LEARNT])}; or be C(x), C(x, reference='level'), ns(x, df=3) or "
    "bs(x, df=4)."
)


class FormulaError(ValueError):
    """A formula's text is not understood, or not allowed."""


class Factor(NamedTuple):
    """One multiplicand of a term: `expression`, as it is or inside C, ns or bs."""

    name: str
    expression: ast.expr
    variables: tuple[str, ...]
    wrapper: str | None = None
    df: int = 0
    reference: str | None = None


class Formula:
    """The right-hand side of a model, such as `ns(age, df=3) + female * log(ptau217)`."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_CHARACTERS:
            raise FormulaError(f"A formula must be text of 1 to {MAX_CHARACTERS:,} characters.")
        self.factors_of = {":".join(f.name for f in term): term for term in _parse(text)}
        self.factors = {f.name: f for term in self.factors_of.values() for f in term}

    @property
    def terms(self) -> list[str]:
        """The terms' names: main effects as written, then interactions."""
        return list(self.factors_of)

    @property
    def variables(self) -> list[str]:
        """The columns that the formula reads."""
        return list(dict.fromkeys(v for f in self.factors.values() for v in f.variables))

    @property
    def categories(self) -> list[str]:
        """The variables inside C(). A text column is a category without it."""
        return [f.variables[0] for f in self.factors.values() if f.wrapper == "C"]

    def variables_of(self, term: str) -> set[str]:
        """The columns that one term reads."""
        return {name for factor in self.factors_of[term] for name in factor.variables}


@lru_cache(maxsize=256)
def _parse(text: str) -> list[tuple[Factor, ...]]:
    from formulaic.errors import FormulaicError  # type: ignore[import-untyped]
    from formulaic.parser import DefaultFormulaParser  # type: ignore[import-untyped]

    parser = DefaultFormulaParser(include_intercept=False)
    try:
        tree = parser.get_ast(text)
        _count_terms(tree)
        terms: Any = parser.get_terms(text).root
        parsed = [tuple(map(_factor, term.factors)) for term in terms]
    except (FormulaicError, SyntaxError, RecursionError, MemoryError, ValueError) as error:
        reason = str(error).partition("\n")[0] or "it is nested too deeply"
        raise FormulaError(f"In the formula {text[:200]!r}: {reason}") from None
    if not parsed:
        raise FormulaError(f"The formula {text[:200]!r} has no terms.")
    return sorted(parsed, key=len)


def _count_terms(node: Any) -> int:
    """At most how many terms an operator gives, found before anything is expanded."""
    if not hasattr(node, "operator"):
        return 1
    symbol, sizes = node.operator.symbol, [_count_terms(side) for side in node.args]
    if symbol in ("+", "-"):
        size = sum(sizes)
    elif symbol in (":", "*"):
        size = sizes[0] * sizes[1] + (symbol == "*") * sum(sizes)
    elif symbol in ("**", "^") and sizes[0] > 1 and str(node.args[1]) in ("2", "3"):
        size = sizes[0] ** int(str(node.args[1]))
    else:
        raise FormulaError(
            f"{symbol} cannot be used there. List only the predictors, joined by + - * : or as "
            "(a + b)**2. Arithmetic goes inside I(), as in I(age**2) or I(age / 10)."
        )
    if size > MAX_TERMS:
        raise FormulaError(f"it expands to more than {MAX_TERMS:,} terms.")
    return size


def _factor(parsed: Any) -> Factor:
    name = parsed.expr
    if parsed.eval_method.value == "lookup":
        return Factor(name, ast.Name(name), (name,))
    node = _syntax_tree(name)
    wrapper, df, reference = None, 0, None
    match node:
        case ast.Call(ast.Name("C"), [ast.Name() as inner], []):
            wrapper, node = "C", inner
        case ast.Call(
            ast.Name("C"),
            [ast.Name() as inner],
            [ast.keyword("reference", ast.Constant(str() | int() | float() as level))],
        ):
            wrapper, node, reference = "C", inner, label(level)
        case ast.Call(ast.Name(kind), [inner, ast.Constant(int(df))], []) | ast.Call(
            ast.Name(kind), [inner], [ast.keyword("df", ast.Constant(int(df)))]
        ) if kind in SPLINES:
            if not SPLINES[kind] <= df <= MAX_SPLINE_DF:
                raise FormulaError(f"{name} needs df from {SPLINES[kind]} to {MAX_SPLINE_DF}.")
            wrapper, node = kind, inner
    variables = tuple(dict.fromkeys(_variables(node, MAX_DEPTH)))
    if not variables:
        raise FormulaError(f"{name} uses no variable. A Cox model has no intercept.")
    return Factor(name, node, variables, wrapper, df, reference)


def _syntax_tree(text: str) -> ast.expr:
    """Python's parse of a factor, in which a name may be quoted with backticks."""
    quoted = {f"_quoted_{k}_": name for k, name in enumerate(re.findall("`([^`]*)`", text))}
    for stand_in, name in quoted.items():
        text = text.replace(f"`{name}`", stand_in, 1)
    tree = ast.parse(text.strip(), mode="eval").body
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = quoted.get(node.id, node.id)
    return tree


def _variables(node: ast.expr, depth: int) -> list[str]:
    """The names in an expression, every node of which must be of an allowed kind."""
    if depth == 0:
        raise FormulaError("it is nested too deeply.")
    match node:
        case ast.Name(name) | ast.Compare(
            ast.Name(name), [ast.Eq() | ast.NotEq()], [ast.Constant(str())]
        ):
            return [name]
        case ast.Constant(int() | float() as number) if abs(number) < 1e300:
            return []
        case ast.UnaryOp(ast.USub(), inner):
            return _variables(inner, depth - 1)
        case ast.Call(ast.Name(name), [inner], []) if name in FUNCTIONS or name in LEARNT:
            return _variables(inner, depth - 1)
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]) if (
            type(operator) in OPERATORS
        ):
            return [*_variables(left, depth - 1), *_variables(right, depth - 1)]
    raise FormulaError(f"{ast.unparse(node)[:100]} is not allowed. {ALLOWED}")
