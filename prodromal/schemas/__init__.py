"""Data contracts: reading their YAML, turning text into checked values, and Pandera schemas."""
