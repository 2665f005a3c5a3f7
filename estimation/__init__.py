"""Reading choice data and fitting rules to it."""
