"""The `[cohort]` table: arguments of the SQL macro `landmark_screening`, or a user's own SQL."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from prodromal.pipelines.studies.settings import Settings

WindowDays = Annotated[int, Field(ge=0, le=3650)]

# Naming one of these views is the same as giving its arguments, which a study can then vary.
SHIPPED_VIEWS: dict[str, dict[str, Any]] = {
    "cu_cohort": {"stage": "CN"},
    "cu_cohort_paper": {"stage": "CN", "paper": True},
    "mci_cohort": {"stage": "MCI"},
}


class CohortRules(Settings):
    """Arguments of `landmark_screening`, which holds the defaults."""

    stage: Literal["CN", "MCI"] | None = None
    entry_variable: str | None = None
    window_days: WindowDays | None = None
    paper: bool | None = None
    shipped_ecog: bool | None = None
    ad_only: bool | None = None
    confirmed: bool | None = None
    max_cdr: float | None = Field(default=None, ge=0, le=3)
    min_mmse: int | None = Field(default=None, ge=0, le=30)
    death_days: WindowDays | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        return self.model_dump(include=set(CohortRules.model_fields), exclude_none=True)


class CohortSettings(CohortRules):
    """The macro's arguments, or a view or query that takes its place."""

    view: str | None = None
    query: str | None = None

    @property
    def is_own(self) -> bool:
        """Whether the user's SQL, and not the macro, says who is in and what the event is."""
        return self.view is not None or self.query is not None

    @property
    def origin(self) -> str:
        """The user's SQL, for a sentence."""
        return f"the view {self.view}" if self.view else "the study's query"

    def changed(self, changes: CohortRules) -> Self:
        return self.model_validate(self.model_dump() | changes.arguments)

    @model_validator(mode="before")
    @classmethod
    def _expand_shipped_view(cls, table: Any) -> Any:
        view = table.get("view") if isinstance(table, dict) else None
        if not isinstance(view, str):
            return table
        if table.get("query") is not None:
            raise ValueError("give view or query, not both.")
        arguments = SHIPPED_VIEWS.get(view.lower(), {})
        for key, value in arguments.items():
            if table.get(key) not in (None, value):
                raise ValueError(f"{key} is {table[key]!r}, but {view} has {value!r}. Remove one.")
        return {**table, **arguments, "view": None} if arguments else table

    @model_validator(mode="after")
    def _refuse_idle_arguments(self) -> Self:
        if self.is_own and (idle := [key for key in self.arguments if key != "window_days"]):
            raise ValueError(
                f"{idle[0]} cannot apply, as {self.origin} decides who is in. Remove it, or pass "
                "it to landmark_cohort in your SQL."
            )
        if self.stage == "MCI" and (gates := {"max_cdr", "min_mmse"} & set(self.arguments)):
            raise ValueError(f"{min(gates)} applies only when stage is CN. Remove it.")
        return self
