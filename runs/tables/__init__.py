"""From what was recorded to the tables of the results."""
