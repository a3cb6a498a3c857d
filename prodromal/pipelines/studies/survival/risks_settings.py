"""The `[risks]` table of a survival study."""

from typing import Annotated

from pydantic import Field, field_validator

from prodromal.pipelines.studies.settings import Settings


class Risks(Settings):
    """The horizons at which absolute risks are predicted and judged. With none, they are not."""

    horizons_years: list[Annotated[float, Field(gt=0, le=50)]] = Field(default=[], max_length=6)
    thresholds: list[Annotated[float, Field(gt=0, lt=1)]] = Field(
        default=[0.1, 0.25, 0.5], min_length=1, max_length=6
    )
    calibration_groups: int = Field(default=5, ge=2, le=20)

    @field_validator("horizons_years", "thresholds")
    @classmethod
    def _ascending(cls, values: list[float]) -> list[float]:
        # Results are keyed by these values as printed.
        if len({f"{value:g}" for value in values}) < len(values):
            raise ValueError("list each value once.")
        return sorted(values)

    @property
    def horizons_days(self) -> list[float]:
        return [365.25 * years for years in self.horizons_years]
