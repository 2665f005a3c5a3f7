"""What can go wrong around a run, once its scenario is valid."""

from imitari.common.spec import UserError


class RunError(UserError, RuntimeError):
    """The run could not start or go on."""


class ResultsError(UserError, ValueError):
    """A results folder or table cannot be used as asked."""


class IncompleteResults(UserWarning):
    """Some points failed or have not been run yet."""
