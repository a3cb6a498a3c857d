"""Models of the change after an anchor, given what was known at it."""
