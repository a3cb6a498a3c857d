"""A survey's answers as arrays, and the models that need no network."""
