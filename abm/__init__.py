"""The world: games, rounds, information networks, the engine, the Mesa model, theory."""
