"""All that a survival report may draw on: settings, provenance and the results table."""

import re
from dataclasses import dataclass

from prodromal.pipelines.report.numbers import Result, capitalised, listed, number, with_ci
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.settings import SurvivalStudy, sides
from prodromal.pipelines.studies.survival.words import COLUMN_LABELS, INDICATOR_SUFFIX


@dataclass(frozen=True)
class Evidence:
    study: SurvivalStudy
    other_protocols: list[str]
    release: Release
    results: Results

    @property
    def outcome(self) -> str:
        cohort = self.study.cohort
        usual = "dementia" if cohort.stage == "MCI" else "MCI or dementia"
        outcome = self.study.outcome or ("the outcome" if cohort.is_own else usual)
        return outcome + (" due to AD" if cohort.ad_only else "")

    @property
    def population(self) -> str:
        cohort = self.study.cohort
        usual = (
            "participants with MCI"
            if cohort.stage == "MCI"
            else "cognitively unimpaired participants"
        )
        return self.study.population or ("participants" if cohort.is_own else usual)

    @property
    def fitted(self) -> list[str]:
        return [name for name in self.study.main_models if f"harrell.{name}" in self.results]

    @property
    def fitted_cox(self) -> list[str]:
        return [name for name in self.fitted if name in self.study.cox_models]

    @property
    def contrasts(self) -> list[str]:
        return [name for name in self.study.contrasts if f"harrell.{name}" in self.results]

    @property
    def flow(self) -> list[tuple[str, float, float]]:
        """Each step's criterion, and how many it excludes and leaves.

        The gates are ADNI's, so elsewhere one that excludes nobody is not worth a mention.
        """
        steps = self.results.flow()
        return steps[:1] + [step for step in steps[1:] if step[1] or self.release.source == "adni"]

    @property
    def has_published(self) -> bool:
        published = self.study.published
        return published is not None and any(map(self.published, published.results))

    def published(self, key: str) -> Result | None:
        return self.results.get(f"published.{key}")

    def optional(self, key: str) -> float | None:
        """An estimate that not every run has."""
        result = self.results.get(key)
        return result.estimate if result else None

    def label(self, variable: str) -> str:
        """A variable's label, with its unit."""
        labels = self.release.labels | COLUMN_LABELS | self.study.labels
        return labels.get(variable, variable)

    def term(self, term: str) -> str:
        """The label of a model's term, without a unit."""
        if term.endswith(INDICATOR_SUFFIX):
            return f"{self.term(term.removesuffix(INDICATOR_SUFFIX))} missing"
        return " × ".join(map(self._factor, re.split(r":(?=[^\W\d])", term)))

    def _factor(self, factor: str) -> str:
        variable, _, level = factor.partition("=")
        if "(" in variable and self.label(variable) == variable:
            # A function's name is left alone, and each variable inside it gets its label.
            return re.sub(r"\b[^\W\d]\w*\b(?![(='\"])", lambda name: self.noun(name[0]), factor)
        return self.label(variable).partition(", ")[0] + (f": {level}" if level else "")

    def noun(self, variable: str) -> str:
        """A variable's name inside a sentence."""
        name = self.term(variable)
        # Acronyms and proper names, such as "Isaacs Set Test", keep their capitals.
        first, *others = (word.istitle() for word in name.split(" "))
        return name[0].lower() + name[1:] if first and not any(others) else name

    def nouns(self, variables: list[str]) -> str:
        return listed([self.noun(variable) for variable in variables])

    def used(self, predictors: list[str]) -> list[str]:
        """`predictors`, less those left out because nobody has them."""
        return [name for name in predictors if f"predictor.{name}" not in self.results.skipped]

    def contents(self, name: str) -> str:
        """A model's predictors, as "M2 + ECog dyadic mean", and how it is fitted."""
        model, recipe = self.study.models[name], self.study.recipe(name)
        base = self.study.recipe(model.extends).terms if model.extends else ()
        parent = model.extends if set(base) <= set(recipe.terms) else None
        own = self.nouns(
            [
                term.text.replace("`", "")
                for term in recipe.terms
                if not (parent and term in base)
                and len(self.used([*term.variables])) == len(term.variables)
            ]
        )
        remarks = [
            " + ".join(filter(None, [parent, own])) if parent else capitalised(own),
            f"stratified by {self.nouns([*recipe.strata])}" if recipe.strata else "",
            "in a random survival forest" if recipe.learner == "forest" else "",
            "with multiple imputation" if recipe.imputations else "",
            "" if recipe.indicators or recipe.imputations else "without missingness indicators",
        ]
        return ", ".join(filter(None, remarks))

    def change(self, contrast: str, *, indicators: bool = True) -> str:
        """What a contrast does to its reference, as "adding MMSE and its availability"."""
        names = sides(contrast)
        after, before = ({t for _, t in self.results.members(f"coefficient.{n}")} for n in names)
        model, reference = (self.used(self.study.predictors(name)) for name in names)
        added = [self.noun(name) for name in model if name not in reference]
        fitting = {(r.learner, r.strata, r.imputations) for r in map(self.study.recipe, names)}
        gaps = {
            t.removesuffix(INDICATOR_SUFFIX) for t in after - before if t.endswith(INDICATOR_SUFFIX)
        }
        # A new indicator for one of the reference's own predictors is not the added one's doing.
        shared = self.study.missing.shared
        others = any({*shared.get(name, [name])} <= {*reference} for name in gaps)
        if not added or not before <= after or len(fitting) > 1 or not before or others:
            return f"moving from {names[1]} to {names[0]}"
        if indicators and gaps:
            added.append("its availability" if len(added) == 1 else "their availability")
        # Two contrasts that add the same predictors are told apart by what they add them to.
        pairs = [map(set, map(self.study.predictors, sides(other))) for other in self.contrasts]
        alike = sum(new - old == set(model) - set(reference) for new, old in pairs)
        return f"adding {listed(added)}" + f" to {names[1]}" * (alike > 1)

    def movement(self, key: str, contrast: str, reference_label: str = "") -> str:
        """A contrast's two values under `key`, and their difference, as the end of a sentence."""
        model, reference = sides(contrast)
        before, after = (number(self.results.value(f"{key}.{name}")) for name in (reference, model))
        start = f"{reference} ({reference_label})" if reference_label else reference
        gain = with_ci(self.results[f"{key}.{contrast}"])
        return f"went from {before} in {start} to {after} in {model}, a difference of {gain}"

    def block(self, audit: str) -> str:
        settings = self.study.audit[audit]
        return settings.label or self.nouns(settings.predictors)

    def audit_reference(self, audit: str) -> str:
        settings = self.study.audit[audit]
        whole = self.study.reference_of(settings) == self.study.predictors(settings.reference)
        return settings.reference if whole else f"the rest of {settings.reference}"


def versus(contrast: str) -> str:
    return " vs ".join(sides(contrast))


def over_other_splits(median: Result | None) -> str:
    """A sentence to append to a contrast's, if the splits were repeated."""
    if median is None:
        return ""
    return f" Over other splits into folds, its median was {number(median.estimate)}."
