"""Classifiers of a scale's items, their importance, and short forms."""
