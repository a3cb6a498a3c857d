"""Studies: a kind of analysis and a TOML file, run on a release and ending in a report.

A kind is a subpackage with `settings`, `analysis.analyse`, `report.report` and, if it saves a
model, `prediction.predict`. All but the settings are imported only when they are needed.
"""

from prodromal.pipelines.studies.reproduction import Reproduction, reproduce
from prodromal.pipelines.studies.runner import Run, run
from prodromal.pipelines.studies.study_file import Needs, shipped_studies

__all__ = ["Needs", "Reproduction", "Run", "reproduce", "run", "shipped_studies"]
