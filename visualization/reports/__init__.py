"""HTML reports of runs and fits."""
