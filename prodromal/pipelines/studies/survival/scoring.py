"""A saved model, applied to people it may never have seen."""

import ast
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from prodromal.errors import InputError, near_matches
from prodromal.models import FittedPipeline
from prodromal.models.inputs.coding import DOMAINS, UndefinedError
from prodromal.models.inputs.columns import Columns, take
from prodromal.models.survival.design import Learnt
from prodromal.pipelines.studies.survival.cohort import DAYS_PER_YEAR, Pooling, model_columns
from prodromal.pipelines.studies.survival.recipe import distinct
from prodromal.pipelines.studies.survival.settings import SurvivalStudy
from prodromal.pipelines.studies.survival.words import LEVELS_FILE, WITHOUT_INDICATORS
from prodromal.stats import NotEstimableError

logger = logging.getLogger(__name__)

# For a study that states no horizons.
DEFAULT_YEARS = (2.0, 5.0)
# A value this many standard deviations from the training mean is often in the wrong unit.
UNUSUAL_SDS = 5
# The column that places a person in the user's file. Brackets keep it apart from any variable.
LINE = "(line)"


@dataclass(frozen=True)
class Scorer:
    study: SurvivalStudy
    name: str
    model: FittedPipeline
    pooling: Pooling

    @classmethod
    def choose(
        cls, study: SurvivalStudy, saved: Mapping[str, Any], name: str | None, indicators: bool
    ) -> Self:
        """The model called `name`, or else the primary one, from a run's saved models."""
        kept = [model for model in study.cox_models if model in saved]
        if not kept:
            raise InputError("This run saved no Cox model, and only those can score new people.")
        name = name or kept[0]
        if name not in kept:
            raise InputError(
                f"--model is {name!r} but must be one of the run's saved Cox models: "
                f"{', '.join(sorted(kept))}.{near_matches(name, kept)}"
            )
        stem = name
        try:
            model = FittedPipeline.load(saved[stem])
            if model.indicators and not indicators:
                stem = f"{name}.{WITHOUT_INDICATORS}"
                model = FittedPipeline.load(saved[stem])
            stem = LEVELS_FILE
            pooling = TypeAdapter(Pooling).validate_python(saved.get(stem, {}))
        except (ValueError, KeyError) as error:
            reason = "It is missing." if isinstance(error, KeyError) else str(error).splitlines()[0]
            raise InputError(f"models/{stem}.json cannot be used. {reason}") from None
        return cls(study, name, model, pooling)

    @property
    def variables(self) -> list[str]:
        """What must be known about a person."""
        names = ((column, column.partition("=")[0]) for column in self.model.design.columns)
        return distinct(text if text in self.pooling else column for column, text in names)

    def horizons(self, years: Sequence[float] | None) -> list[float]:
        """The years asked for, or else those of the study that the model's follow-up reaches."""
        longest = max(baseline.follow_up for baseline in self.model.baselines.values())
        reach = math.floor(10 * longest / DAYS_PER_YEAR) / 10
        stated = self.study.risks.horizons_years
        usual = stated or DEFAULT_YEARS
        chosen = years or [year for year in usual if year <= reach] or usual
        for year in chosen:
            if not isinstance(year, Real) or not 0 < year * DAYS_PER_YEAR <= longest:
                raise InputError(
                    f"There is no risk at {year} years: the model's follow-up reaches {reach:g} "
                    "years. Give a horizon above 0 and within that with --years."
                )
        if unjudged := [f"{year:g}" for year in chosen if year not in stated]:
            logger.warning(
                "The run did not check calibration at %s years. Setting risks.horizons_years does.",
                " or ".join(unjudged),
            )
        return sorted(set(map(float, chosen)))

    def score(self, people: pl.DataFrame, years: list[float]) -> pl.DataFrame:
        """`people`'s other columns, then their risks and what to know about their values."""
        columns = model_columns(people, self.model.design.columns, self.pooling)
        self._refuse_undefined(people, columns)
        risks = {f"risk_{year:g}y": np.full(people.height, np.nan) for year in years}
        days, notes = [year * DAYS_PER_YEAR for year in years], []
        # Stratum by stratum, so that one with short follow-up costs only its own people a risk.
        strata = self.model.design.stratum_names(columns)
        for stratum in np.unique(strata):
            rows = strata == stratum
            try:
                found = self.model.absolute_risks(take(columns, rows), days)
            except NotEstimableError as reason:
                raise InputError(f"Model {self.name} cannot score these people. {reason}") from None
            notes += found.notes
            for (name, risk), horizon in zip(risks.items(), days, strict=True):
                risk[rows] = found.absolute.get(horizon, np.nan)
                if horizon in found.skipped:
                    notes.append(
                        f"{name} is empty for {rows.sum():,} people. {found.skipped[horizon]}"
                    )
        filled = [name for name in self.variables if name not in self.model.strata]
        imputed = {name: people[name].is_null().to_numpy() for name in filled}
        unusual = self._unusual(columns)
        self._explain(people.height, distinct(notes), imputed, unusual)
        return people.drop(*self.variables, LINE, strict=False).with_columns(
            pl.lit(self.name + " with indicators" * bool(self.model.indicators)).alias("model"),
            *(pl.Series(name, risk, nan_to_null=True) for name, risk in risks.items()),
            _names_by_row(imputed).alias("imputed"),
            _names_by_row(unusual).alias("unusual"),
        )

    def _refuse_undefined(self, people: pl.DataFrame, columns: Columns) -> None:
        """Name the first person for whom a transform, such as a log, has no value."""
        if self.model.coding is None:
            return
        try:
            self.model.coding.block(columns)
        except UndefinedError as error:
            person = people.row(int(error.rows.argmax()), named=True)
            place = person.get(LINE) or f"Participant {person['participant_id']}"
            read = {node.id for node in ast.walk(error.expression) if isinstance(node, ast.Name)}
            values = [f"{name} is {person[name]}" for name in self.variables if name in read]
            raise InputError(
                f"{place}: {' and '.join(values)}, so model {self.name} cannot compute "
                f"{ast.unparse(error.expression)} ({error.rows.sum():,} of {people.height:,} rows "
                f"affected). {DOMAINS}\nNobody was scored. Correct or leave out those rows."
            ) from None

    def _unusual(self, columns: Columns) -> dict[str, np.ndarray]:
        model = self.model
        x, names, _ = model.design.block(columns, Learnt(model.coding, model.imputer))
        far = np.abs(x.T - model.means) > UNUSUAL_SDS * np.array(model.scales)
        # A rare category is far from its mean too.
        return dict(zip(names, far.T & (x != 0) & (x != 1), strict=True))

    def _explain(
        self,
        people: int,
        notes: list[str],
        imputed: Mapping[str, np.ndarray],
        unusual: Mapping[str, np.ndarray],
    ) -> None:
        logger.info(
            "Scored %s people with %s, %s availability indicators. %s",
            f"{people:,}",
            self.name,
            "with" if self.model.indicators else "without",
            "Death competes with the outcome."
            if len(self.model.causes) > 1
            else "The model knows of no deaths, so it overstates risk where people do die.",
        )
        how = "by multiple imputation" if self.model.imputations else "as the training median"
        for lead, flags in (
            (f"Missing values were imputed {how}", imputed),
            (f"Check the units of values over {UNUSUAL_SDS} SD from the training mean", unusual),
        ):
            if counts := [f"{name} ({rows.sum():,})" for name, rows in flags.items() if rows.any()]:
                logger.warning("%s: %s.", lead, ", ".join(counts))
        for note in notes:
            logger.warning("%s", note)


def _names_by_row(flags: Mapping[str, np.ndarray]) -> pl.Expr:
    """For each row, the names whose flag is set."""
    names = [pl.when(pl.Series(rows)).then(pl.lit(name)) for name, rows in flags.items()]
    return pl.concat_str(names, separator="; ", ignore_nulls=True).replace("", None)
