"""The checked rows that a model is fitted to."""

from typing import NamedTuple

import numpy as np

from prodromal.models.inputs.coding import refuse_absent_levels
from prodromal.models.inputs.columns import Columns, Table
from prodromal.models.survival.design import Design, require_design
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Column, Flags, Floats, Integers, labels, numbers, outcome

MAX_STRATA = 1000


class Sample(NamedTuple):
    """`strata` and `groups` number each row's. `competing` is a time and a status of 0, 1 or 2."""

    design: Design
    columns: Columns
    time: Floats
    event: Flags
    strata: Integers | None
    groups: Integers | None
    competing: tuple[Floats, Floats] | None

    def causes(self) -> tuple[Floats, list[Flags]]:
        """The follow-up behind absolute risks: its times, the event, and death if it is known."""
        if self.competing is None:
            return self.time, [self.event]
        time, status = self.competing
        return time, [status == 1, status == 2]


def read_sample(
    data: Table,
    time: Column,
    event: Column,
    design: Design,
    competing: tuple[Column, Column] | None = None,
    groups: Column | None = None,
) -> Sample:
    require_design("design", design)
    times, events = outcome(time, event)
    rows = len(times)
    columns = design.read(data, rows)
    if design.parsed:
        refuse_absent_levels(design.parsed, columns)
    strata = None
    if design.strata:
        names, strata = np.unique(design.stratum_names(columns), return_inverse=True)
        if len(names) > min(MAX_STRATA, rows / 2):
            raise NotEstimableError(
                f"{' and '.join(design.strata)} make {len(names):,} strata of {rows:,} people, too "
                "many. Stratify by a category, not by a measurement."
            )
    if competing is not None:
        until = numbers("competing time", competing[0], rows=rows)
        status = numbers("competing status", competing[1], rows=rows)
        if until.min() < 0 or not np.isin(status, (0, 1, 2)).all():
            raise ValueError(
                "competing must be times of 0 or more, then statuses of 0 (censored), 1 (event) "
                "or 2 (death)."
            )
        competing = (until, status) if (status == 2).any() else None
    members = None if groups is None else labels("groups", groups, rows=rows)[1]
    return Sample(design, columns, times, events, strata, members, competing)
