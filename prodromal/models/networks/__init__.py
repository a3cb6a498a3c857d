"""Everything that needs PyTorch. The rest of the package imports it only to run a network."""
