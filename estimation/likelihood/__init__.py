"""How well a rule predicts observed choices."""
