"""Users' own rules and similarity shapes."""
