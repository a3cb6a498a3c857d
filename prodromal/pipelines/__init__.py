"""Everything that touches files: ingest, the warehouse, simulation, studies and reports."""
