"""Simulated downloads in ADNI's and MHAS's layouts, for people without access to the real ones."""

from prodromal.pipelines.simulate.download import simulate
from prodromal.pipelines.simulate.effects import DEFAULT_EFFECTS
from prodromal.pipelines.simulate.mhas import DOMAIN_EFFECTS
from prodromal.pipelines.simulate.protocol import DEFAULT_PARTICIPANTS

__all__ = ["DEFAULT_EFFECTS", "DEFAULT_PARTICIPANTS", "DOMAIN_EFFECTS", "simulate"]
