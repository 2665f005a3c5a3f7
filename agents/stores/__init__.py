"""Ways of keeping cumulative attractions. All give the same model; they differ in cost."""
