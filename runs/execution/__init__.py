"""Gets the tasks of a plan done."""
