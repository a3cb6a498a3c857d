"""The whole product once through, on simulated data."""

import logging
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from prodromal.pipelines.ingest import ingest
from prodromal.pipelines.report.page import render
from prodromal.pipelines.simulate import simulate
from prodromal.pipelines.studies.runner import run

logger = logging.getLogger(__name__)


class Showing(NamedTuple):
    """A shipped study, the changes that shorten it, and those that leave out its networks."""

    study: str
    source: str
    question: str
    shorter: dict[str, Any]
    without_networks: dict[str, Any]


SHOWINGS = (
    Showing(
        "ecog-dyad",
        "adni",
        "Do self and informant reports predict impairment, or does the fact of having them?",
        {},
        {},
    ),
    Showing(
        "cdrsb-forecast",
        "adni",
        "How far will CDR-SB move in the 24 months after a visit with MCI?",
        {"inner_folds": 2, "networks.trials": 1, "networks.epochs": 5, "ablations": False},
        {"models": ["no_change", "linear", "lmm", "boosting", "ensemble"]},
    ),
    Showing(
        "adas-items",
        "adni",
        "Which ADAS-Cog items mark progression, and how few will do?",
        {},
        {},
    ),
    Showing(
        "survey-domains",
        "mhas",
        "Which sections of a survey predict cognitive scores?",
        {"folds": 2, "inner_folds": 3},
        {"models": ["missingness", "ridge", "boosting", "blend"]},
    ),
)


def demo(directory: Path, warehouse: Path | None = None) -> list[Path]:
    """Simulate, ingest and run each shipped study under `directory`, and link the reports from
    its `index.html`. Returns the reports. `warehouse` is the one for the ADNI-like download.
    """
    places = {
        "adni": (directory / "download", warehouse or directory / "warehouse"),
        "mhas": (directory / "survey-download", directory / "survey-warehouse"),
    }
    for source, (download, store) in places.items():
        logger.info("Writing a download of simulated data to %s", download)
        simulate(download, source=source)
        summary = ingest(download, warehouse=store, source=source)
        logger.info("Release %s in %s holds %d rows", summary.release, store, summary.rows_kept)
    has_networks = all(map(find_spec, ("torch", "transformers")))
    if not has_networks:
        logger.warning('The networks are left out. To add them: pip install ".[deep]"')
    reports, entries = [], []
    for showing in SHOWINGS:
        settings = showing.shorter | ({} if has_networks else showing.without_networks)
        out = _free_folder(directory / "runs", showing.study)
        logger.info("Running %s", showing.study)
        store = places[showing.source][1]
        reports.append(run(showing.study, out=out, warehouse=store, settings=settings).report)
        entries.append((showing, f"runs/{out.name}/report.html", settings))
    index = directory / "index.html"
    index.write_text(render("index.html", entries=entries), encoding="utf-8")
    logger.info("%s links to all the reports", index.resolve())
    return reports


def _free_folder(runs: Path, study: str) -> Path:
    """No run overwrites another, so a second demo takes the next free name."""
    names = (study if n == 1 else f"{study}-{n}" for n in count(1))
    return next(runs / name for name in names if not (runs / name).exists())
