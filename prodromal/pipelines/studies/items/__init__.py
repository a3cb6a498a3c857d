"""The `items` kind: which items of an instrument tell an outcome, and how few will do."""
