"""Studies: a kind of analysis and a TOML file, run on a release and ending in a report.

A kind is a subpackage with `settings`, `analysis.analyse`, `report.report` and, if it saves a
model, `prediction.predict`. All but the settings are imported only when they are needed.
"""
