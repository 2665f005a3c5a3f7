"""Standard errors, comparisons of rules, and trials of a design."""
