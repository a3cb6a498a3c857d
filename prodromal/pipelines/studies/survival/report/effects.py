"""How the report words and draws an effect: a hazard ratio, or a difference in slope."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from prodromal.pipelines.report.figures import Forest, forest, shortened
from prodromal.pipelines.report.numbers import NOT_ESTIMATED, Result, interval, number
from prodromal.pipelines.studies.survival.report.evidence import Evidence

MAX_DIGITS = 8
LABEL_LENGTH = 46


@dataclass(frozen=True)
class Effect:
    """One column's effect. `result` is for `unit`, and is None if too few people stand behind it.

    `headline` is what a sentence or figure shows, for `headline_unit`: the effect per standard
    deviation, unless the study or a logarithm has given the column a unit that means something.
    """

    key: str
    name: str
    noun: str
    variables: set[str]
    unit: str
    result: Result | None
    per_sd: str
    headline: Result | None
    headline_unit: str

    @property
    def label(self) -> str:
        """For a forest plot, whose margin must never cut off the unit."""
        room = max(LABEL_LENGTH - len(self.headline_unit) - 2, LABEL_LENGTH // 3)
        return f"{shortened(self.name, room)}, {self.headline_unit}"

    @property
    def phrase(self) -> str:
        """For a sentence: "1.52 per doubling (95% CI 1.31 to 1.76)"."""
        return precise(self.headline).replace("(", f"{self.headline_unit} (95% CI ")


def effects(evidence: Evidence, group: str, stated: Collection[str] = ()) -> list[Effect]:
    """The effects listed in `group`. Those of `stated` were given their unit by the study."""
    results, found = evidence.results, []
    variables = {
        *evidence.release.labels,
        *(n for ns in evidence.study.names().values() for n in ns),
    }
    for key, column in results.members(group):
        call = re.fullmatch(r"(log2|center)\((\w+)\)", column)
        subject, logarithm = (call[2], call[1] == "log2") if call else (column, False)
        unit, per_sd = _unit(evidence, key, subject, logarithm), results.get(f"{key}.per_sd")
        by_sd = per_sd is not None and not logarithm and column not in stated
        found.append(
            Effect(
                key,
                evidence.term(subject),
                evidence.noun(subject),
                variables & set(re.findall(r"\w+", column)),
                unit,
                results.get(key),
                precise(per_sd),
                per_sd if by_sd else results.get(key),
                "per SD" if by_sd else unit,
            )
        )
    return found


def _unit(evidence: Evidence, key: str, column: str, doubling: bool) -> str:
    results, per = evidence.results, evidence.optional(f"{key}.per")
    if reference := results.members(f"{key}.reference"):
        return f"vs {reference[0][1]}"
    if quartiles := results.get(f"{key}.median"):
        low, high = (number(float(f"{q:.3g}"), _digits(q / 10)) for q in quartiles.limits)
        return f"{high} vs {low} (quartiles)"
    if per is None:
        return "yes vs no"
    unit = evidence.label(column).partition(", ")[2] if re.fullmatch(r"\w+", column) else ""
    unit = "doublings" if doubling else unit or "units"
    return f"per {unit.removesuffix('s')}" if per == 1 else f"per {per:,g} {unit}"


def _digits(width: float) -> int:
    """The decimals that show two digits of `width`."""
    return min(max(0, 1 - math.floor(math.log10(abs(width) or 1))), MAX_DIGITS)


def precise(result: Result | None) -> str:
    """An estimate and its interval, with as many decimals as its unit calls for."""
    if result is None:
        return NOT_ESTIMATED
    low, high = result.limits
    return interval(result, max(2, _digits(high - low)))


def ratio_forest(title: str, rows: Sequence[tuple[str, Result]]) -> Canvas:
    """A forest plot on a logarithmic axis, where a ratio and its inverse are equally far from 1."""
    figure = forest(Forest(title, "Hazard ratio", rows, null=1))
    (axes,) = figure.axes
    limits = [1, *(max(limit, 1e-300) for _, result in rows for limit in result.limits)]
    low, high = min(limits), max(limits)
    margin = (high / low) ** 0.06
    axes.set_xlim(low / margin, high * margin)
    axes.set_xscale("log")
    if high / low < 5:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    return figure
