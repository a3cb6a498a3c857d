"""The settings that every kind of study shares."""

from importlib.util import find_spec
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

DEFAULT_PROTOCOL = "default"

# Names become parts of result keys and of file names.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]


class Settings(BaseModel):
    """A table of a study file. Strict, so that `true` is never taken for the number 1."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Protocol(Settings):
    """A named set of changes to the study, chosen with `protocol = "name"`."""

    description: str = ""
    settings: dict[str, Any]


def _one_or_three(figures: list[float]) -> list[float]:
    if len(figures) not in (1, 3):
        raise ValueError("give [estimate] or [estimate, low, high].")
    return figures


class Published(Settings):
    """A paper's figures by result key, each as [estimate] or [estimate, low, high]."""

    citation: str
    source: str
    results: dict[str, Annotated[list[float], AfterValidator(_one_or_three)]]


class External(Settings):
    """Another warehouse to validate on. A run records its full path and the release read."""

    warehouse: str = Field(min_length=1)
    release: str | None = None
    label: str = ""


class Study(Settings):
    """A kind adds its own settings, and says through the class variables how it is handled."""

    # The columns of predictions.parquet that hold a participant's outcomes, for `compare`.
    outcome_columns: ClassVar[tuple[str, ...]]
    # Matches the keys of the estimates that a report leads with.
    main_results: ClassVar[str]
    # The options of `predict` that apply, beside the warehouse and its release.
    predict_options: ClassVar[tuple[str, ...]] = ()

    kind: str
    title: str
    seed: int = Field(default=0, ge=0, lt=2**31)
    protocol: str = DEFAULT_PROTOCOL
    protocols: dict[Name, Protocol] = {}
    published: Published | None = None
    external: dict[Name, External] = {}
    needs: list[str] = []
    uses: list[str] = []
    labels: dict[str, str] = {}
    notes: list[str] = []
    credit: str = ""

    @property
    def deep_learning(self) -> tuple[str, ...]:
        """The libraries of the `deep` extra that this study needs."""
        return ()

    @property
    def not_installed(self) -> list[str]:
        return [name for name in self.deep_learning if find_spec(name) is None]
