"""From a download to a published release."""

from prodromal.pipelines.ingest.pipeline import ingest, rebuild
from prodromal.pipelines.ingest.summary import Summary

__all__ = ["Summary", "ingest", "rebuild"]
