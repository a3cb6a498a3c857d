"""A model as the study file describes it, with all that it inherits."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

Learner = Literal["cox", "forest"]


class Term(NamedTuple):
    """One term of a formula, as text that can be read again, and the variables that it reads."""

    text: str
    variables: tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    terms: tuple[Term, ...] = ()
    strata: tuple[str, ...] = ()
    exempt: tuple[str, ...] = ()
    indicators: bool = True
    imputations: int = 0
    learner: Learner = "cox"

    @property
    def predictors(self) -> list[str]:
        """The variables that the terms read."""
        return distinct(name for term in self.terms for name in term.variables)

    @property
    def variables(self) -> list[str]:
        return distinct([*self.predictors, *self.strata])

    @property
    def formula(self) -> str:
        return " + ".join(term.text for term in self.terms)

    @property
    def term_names(self) -> list[str]:
        return [term.text.replace("`", "") for term in self.terms]

    @property
    def is_plain(self) -> bool:
        """Whether every term is a variable as it stands."""
        return all(term == _plain(term.variables[0]) for term in self.terms)

    def adding(self, predictors: Iterable[str]) -> Self:
        added = [_plain(name) for name in predictors if name not in self.strata]
        return replace(self, terms=tuple(dict.fromkeys([*self.terms, *added])))

    def with_formula(self, text: str) -> Self:
        """The terms with `text` appended, so that it can also take one away with a minus."""
        from prodromal.models import Formula

        joint = " + " if self.terms and not text.lstrip().startswith("-") else ""
        formula = Formula(self.formula + joint + text)
        terms = (
            Term(
                ":".join(_plain(f.name).text if f.name in f.variables else f.name for f in factors),
                tuple(distinct(name for factor in factors for name in factor.variables)),
            )
            for factors in formula.factors_of.values()
        )
        return replace(self, terms=tuple(terms))

    def without(self, variables: Collection[str]) -> Self:
        """The model less every term and stratum that reads one of `variables`."""
        less = replace(
            self,
            terms=tuple(term for term in self.terms if set(term.variables).isdisjoint(variables)),
            strata=tuple(name for name in self.strata if name not in variables),
        )
        return replace(less, exempt=tuple(name for name in self.exempt if name in less.exemptible))

    @property
    def exemptible(self) -> list[str]:
        """The names by which terms can be exempted from the penalty."""
        return distinct([*self.predictors, *self.term_names])


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _plain(variable: str) -> Term:
    return Term(variable if variable.isidentifier() else f"`{variable}`", (variable,))
