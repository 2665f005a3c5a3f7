"""What happened in a period, and who sees which part of it."""
