"""The settings of an item study."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from prodromal.errors import near_matches
from prodromal.pipelines.studies.settings import Name, Settings, Study

MAX_ITEMS = 200
# The columns of a cohort that are never items.
RESERVED = ("participant_id", "household_id", "date", "outcome_date")
# A study gives the SQL every window, so that its report states those that were used.
DEFAULT_DAYS = {"diagnosis_days": 90, "last_day": 1185, "next_days": 913}

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class CohortSettings(Settings):
    """Arguments of the SQL macro `item_screening`, or a view or query that takes its place."""

    label: Words | None = None
    stage: Literal["CN", "MCI"] | None = None
    diagnosis_days: int | None = Field(default=None, ge=0, le=3650)
    last_day: int | None = Field(default=None, ge=0, le=50_000)
    next_days: int | None = Field(default=None, ge=1, le=50_000)
    view: Words | None = None
    query: str | None = None
    # The column of the view or query that is 1 for a case, and what that means.
    outcome: Name = "outcome"
    outcome_label: Words = "the outcome"

    @property
    def days(self) -> dict[str, int]:
        return DEFAULT_DAYS | self.model_dump(include=set(DEFAULT_DAYS), exclude_none=True)

    @property
    def origin(self) -> str:
        """The user's SQL, for a sentence."""
        return f"the view {self.view}" if self.view else "the study's query"

    @model_validator(mode="after")
    def _has_one_definition(self) -> Self:
        if [self.stage, self.view, self.query].count(None) != 2:
            raise ValueError("give exactly one of stage, view and query.")
        given = [name for name in DEFAULT_DAYS if getattr(self, name) is not None]
        if self.stage is None and given:
            raise ValueError(
                f"{given[0]} cannot apply: {self.origin} decides who is in. Remove it."
            )
        if self.next_days and self.next_days <= (nearest := self.days["diagnosis_days"]):
            raise ValueError(f"next_days must be above diagnosis_days, which is {nearest}.")
        if self.stage and (self.outcome, self.outcome_label) != ("outcome", "the outcome"):
            raise ValueError(
                "with stage, the outcome is progression. For another, give a view or query."
            )
        return self


class Validation(Settings):
    folds: int = Field(default=5, ge=2, le=20)
    repeats: int = Field(default=5, ge=1, le=100)
    half_samples: int = Field(default=50, ge=20, le=10_000)
    permutations: int = Field(default=10, ge=1, le=1000)


class ItemsStudy(Study):
    outcome_columns: ClassVar[tuple[str, ...]] = ("cohort", "target", "date", "observed")
    main_results: ClassVar[str] = (
        r"auc\.\w+\.\w+\.(logistic|total|short_form|short_form-total)|cut_off\.\w+"
    )

    instrument: Words = "instrument"
    # Each item's domain.
    items: dict[Name, Words] = Field(min_length=2, max_length=MAX_ITEMS)
    # Who made that map, for the report.
    domain_source: str = ""
    lower_is_worse: list[str] = Field(default=[], max_length=MAX_ITEMS)
    cohorts: dict[Name, CohortSettings] = Field(min_length=1, max_length=20)
    progressors_only: bool = False
    next_visit: bool = True
    cut_off: float | None = None
    redundancy: float = Field(default=0.6, gt=0, le=1)
    neighbours: int = Field(default=5, ge=1, le=100)
    tree_depth: int = Field(default=4, ge=1, le=50)
    margin: float = Field(default=0.02, ge=0, le=0.25)
    top: int = Field(default=3, ge=1, le=MAX_ITEMS)
    paper_protocol: bool = False
    validation: Validation = Validation()

    @property
    def domains(self) -> dict[str, list[str]]:
        """The items of each domain, in the file's order. Letter case makes no second domain."""
        spelling: dict[str, str] = {}
        domains: dict[str, list[str]] = {}
        for item, domain in self.items.items():
            domains.setdefault(spelling.setdefault(domain.casefold(), domain), []).append(item)
        return domains

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.external:
            raise ValueError("external does not apply to an item study. Remove it.")
        names = [item.lower() for item in self.items]
        if twice := [item for item in names if names.count(item) > 1]:
            raise ValueError(f"items has {twice[0]} twice, in different letter case. Remove one.")
        own = {name: cohort for name, cohort in self.cohorts.items() if cohort.stage is None}
        outcomes = [cohort.outcome.lower() for cohort in own.values()]
        if taken := set(names) & {*RESERVED, *outcomes}:
            raise ValueError(
                f"items has {min(taken)}, which is a cohort's key or its outcome. Remove it."
            )
        for item in set(self.lower_is_worse) - set(self.items):
            hint = near_matches(item, self.items)
            raise ValueError(f"lower_is_worse has {item!r}, which is not among the items.{hint}")
        if self.cut_off is not None and set() < set(self.lower_is_worse) < set(self.items):
            raise ValueError("cut_off needs items that all run one way. Remove it.")
        if self.progressors_only and own:
            raise ValueError(
                f"progressors_only cannot apply to cohorts.{min(own)}, whose own SQL decides who "
                "is in. Remove it."
            )
        return self
