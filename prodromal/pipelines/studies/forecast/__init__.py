"""Studies that forecast the change in a variable from each anchor visit."""
