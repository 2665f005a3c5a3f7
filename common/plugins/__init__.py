"""What users' own games, rules and similarity shapes have in common."""
