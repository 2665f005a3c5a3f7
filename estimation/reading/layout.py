"""The options that say how a file is laid out."""

from typing import Literal

from pydantic import Field, field_validator

from imitari.common.cells import listed, plain
from imitari.common.spec import Invalid, Spec, suggestion
from imitari.estimation.data import Sees

# What a column can hold, with the headings that are taken for it, the likeliest first.
ROLES = {
    "session": ("session", "session_id", "session_code"),
    "period": ("period", "round_number", "day", "round"),
    "subject": ("subject", "subject_id", "participant", "participant_id", "player", "id"),
    "action": ("action", "choice", "number", "guess", "bid", "effort"),
    "count": ("count", "counts", "frequency"),
    "payoff": ("payoff", "payoffs"),
    "round": ("round", "pair", "pair_id"),
    "partner": ("partner", "partner_id", "opponent_id"),
    "partner_action": ("partner_action", "other_action", "other_choice", "opponent_action"),
}
PAIRINGS = ("round", "partner", "partner_action")  # one of them says who played together
ABSENT = "none"  # as a heading: the file has no such column


class Layout(Spec):
    columns: dict[str, str] = Field({}, description="Headings by role, such as {action: x}.")
    where: list[str] = Field([], description="Score only rows such as sex=f or period<=7.")
    only: list[str] = Field([], description="Read only such rows, as if there were no others.")
    labels: list[str] | dict[str, int] | None = Field(
        None, description="What the file calls the actions: in order, or each with its number."
    )
    rounding: bool = Field(False, description="Round actions to the nearest of the game's.")
    payoffs: Literal["checked", "file", "game"] = Field(
        "checked",
        description="The file's in the game's units, the file's as they are, or the game's.",
    )
    sees: Sees | None = Field(None, description="Whose actions and payoffs a subject saw.")
    sheet: str | None = Field(None, description="Of an Excel workbook.")
    treatment: int | None = Field(None, description="Of a z-Tree file.")
    table: str = Field("subjects", description="Of a z-Tree file.")
    app: str | None = Field(None, description="Of a wide oTree export.")
    encoding: str | None = Field(None, description="Of a text file that is not UTF-8.")

    @field_validator("columns")
    @classmethod
    def _roles_exist(cls, columns: dict[str, str]) -> dict[str, str]:
        for role in columns.keys() - ROLES.keys():
            raise Invalid(f"no column holds a {role!r}. {suggestion(role, ROLES)}")
        return columns

    def part(self, what: str, headings: dict[str, set[str]]) -> str:
        """The treatment or app that is asked for, or else the only one with a column of actions."""
        wanted = getattr(self, what)
        names = [self.columns["action"]] if "action" in self.columns else ROLES["action"]
        actions = {plain(prefix + name) for name in names for prefix in ("", "player.")}
        if wanted is None:
            found = [key for key in headings if actions & set(map(plain, headings[key]))]
        else:
            found = [key for key in headings if key.casefold() == str(wanted).casefold()]
        if len(found) != 1 and (wanted is not None or len(headings) > 1):
            raise Invalid(
                f"has the {what}s {listed(found or headings)}. "
                f"Choose one with --{what}, and name the actions with --column action=HEADING."
            )
        return next(iter(found or headings))
