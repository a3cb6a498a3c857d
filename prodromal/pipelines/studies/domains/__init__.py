"""Predicts cognitive scores from a sectioned survey, and asks which sections matter."""
