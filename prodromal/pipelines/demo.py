"""The whole product once through, on simulated data."""

import logging
from itertools import count
from pathlib import Path

from prodromal.pipelines.ingest import ingest
from prodromal.pipelines.simulate import simulate
from prodromal.pipelines.studies import run, shipped_studies

logger = logging.getLogger(__name__)


def demo(directory: Path, warehouse: Path | None = None) -> list[Path]:
    """Simulate, ingest and run each shipped study under `directory`. Returns the reports."""
    download, warehouse = directory / "download", warehouse or directory / "warehouse"
    logger.info("Writing a download of simulated data to %s", download)
    simulate(download)
    summary = ingest(download, warehouse=warehouse)
    logger.info("Release %s in %s holds %d rows", summary.release, warehouse, summary.rows_kept)
    reports = []
    for study in shipped_studies():
        # No run overwrites another, so a second demo takes the next free name.
        names = (study.name if n == 1 else f"{study.name}-{n}" for n in count(1))
        out = next(folder for name in names if not (folder := directory / "runs" / name).exists())
        reports.append(run(study.name, out=out, warehouse=warehouse).report)
    return reports
