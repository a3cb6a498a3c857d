"""The page layout, number formats and figure style that every kind of study shares."""
