"""Training speed of the domain network's two configurations: python -m benchmarks.domains

The paper's configuration downloads google-bert/bert-base-uncased. Both train on the GPU if there
is one, and otherwise on one thread, as they do in a study.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import prodromal
from benchmarks.harness import print_table
from prodromal.models.networks import domain_fitting
from prodromal.models.networks.training import device
from prodromal.pipelines.studies.domains.crossing import network_recipe
from prodromal.pipelines.studies.domains.members import fit_member
from prodromal.pipelines.studies.domains.settings import DomainsStudy, Network
from prodromal.pipelines.studies.domains.survey import read_survey
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.results import Results

STEPS = domain_fitting.FEWEST_STEPS
VALIDATION_ROWS = 2


def simulated_survey():
    with tempfile.TemporaryDirectory() as folder:
        download, warehouse = Path(folder, "download"), Path(folder, "warehouse")
        prodromal.simulate(download, source="mhas", participants=5500)
        prodromal.ingest(download, source="mhas", warehouse=warehouse)
        with prodromal.connect(warehouse) as connection:
            study = DomainsStudy(kind="domains", title="")
            return read_survey(connection, describe_release(connection), study, Results())


def one_epoch(survey, network, batch):
    """Each step's seconds and training loss, and the number of weights, in a study's own fit."""
    rows = np.arange(STEPS * batch + VALIDATION_ROWS)
    answers = survey.answers.columns(survey.predictors).rows(rows)
    recipe = replace(network_recipe(network, len(survey.domains)), epochs=1)
    times, losses, masked_loss = [], [], domain_fitting.masked_loss

    def watched(predicted, scores):
        loss = masked_loss(predicted, scores)
        if loss.requires_grad:
            # Reading the loss waits for a GPU to finish.
            losses.append(loss.item())
            times.append(time.perf_counter())
        return loss

    with patch.object(domain_fitting, "masked_loss", watched):
        fit = fit_member("network", answers, survey.scores[rows], rows < VALIDATION_ROWS, recipe, 0)
    return np.diff(times), losses, sum(w.size for w in fit["fitted"]["weights"].values())


def main():
    survey, rows = simulated_survey(), []
    for name in ("compact", "paper"):
        network = Network(configuration=name)
        # A CPU takes seconds for each respondent of the paper's, whatever the batch.
        batch = 1 if network.pretrained and device().type == "cpu" else network.batch_size
        seconds, losses, weights = one_epoch(survey, network, batch)
        rate = batch / np.median(seconds)
        positions = 1 + len(survey.domains) * (network.tokens + 1)
        rows.append([name, f"{weights:,}", positions, batch, f"{rate:,.2f}", f"{1000 / rate:,.2f}"])
        print(
            f"Training losses, {name}: {' '.join(f'{loss:.2f}' for loss in losses)}",
            file=sys.stderr,
        )
    print_table(
        f"Training the domain network ({device().type})",
        [
            "Configuration",
            "Weights",
            "Positions",
            "Batch",
            "Respondents a second",
            "Seconds for 1,000",
        ],
        rows,
        f"The median of {STEPS - 1} steps, each with its backward pass and update, on a simulated "
        f"survey of {survey.predictors.sum()} variables in {len(survey.domains)} domains.",
    )


if __name__ == "__main__":
    main()
