"""One period: draw, choose, settle, observe, learn. Every interface steps this kernel."""

from imitari.abm.engine.fast.poisson_lupi import PoissonLupiSampler, draw_choices, find_winners
from imitari.abm.engine.settling import clear_payoffs, settle_rounds
from imitari.abm.recording.totals import AgentTotals, clear_totals, enter_period
from imitari.abm.rounds import Matching, clear_seats, seat_players, size_rounds, vacate
from imitari.agents.observation.outcome import PeriodOutcome, player_count
from imitari.agents.state.group import (
    GroupState,
    begin_group,
    choose_actions,
    learn_from,
    start_game_if_due,
)
from imitari.native import Call, Control, Longs, Method, Struct, inline, invoke, spliced
from imitari.native.arrays import unsigned
from imitari.native.random import geometric_scale, hash64

SEATS, CHOICES, GAME, LEARNING, BROADCAST = range(5)
LONGEST_SPRINT = 2**14  # periods, between chances to stop


class World(Struct):
    outcome: PeriodOutcome
    groups: list[GroupState]
    matching: Matching
    payoff_kernel: Call
    winner_takes_all: bool
    stage_starts: Longs
    walk: PoissonLupiSampler
    sprints: bool
    sprint: Call  # (world, until)
    totals: AgentTotals
    control: Control
    root_key: int
    first_replicate: int
    slot: int
    key: int
    period: int  # completed


@Method
def begin(world: World, slot: int) -> int:
    world.slot, world.period = slot, 0
    world.key = hash64(world.root_key, world.first_replicate + slot)
    clear_payoffs(world.outcome)
    world.outcome.broadcast_scale = geometric_scale(world.outcome.broadcast)
    clear_totals(world.totals)
    clear_seats(world.matching, world.outcome)
    for group in world.groups:
        begin_group(group, slot)
    return 0


@inline
def _start_game_if_due(world: World) -> None:
    for group in world.groups:
        start_game_if_due(group, world.period, world.stage_starts)


@Method
def start_next_game(world: World) -> int:
    _start_game_if_due(world)
    return 0


@inline
def _find_seats(world: World) -> None:
    count, players = player_count(world.outcome), world.outcome.players
    for group in world.groups:
        playing, seats, first, size = count, group.seats, group.first, unsigned(group.size)
        if len(world.groups) > 1:
            playing = 0
            for seat in range(count):
                seats[unsigned(playing)] = seat
                playing += unsigned(players[seat] - first) < size
        group.playing = playing


@spliced
def _play(world: World, choices_wanted: bool) -> None:
    outcome, matching, key = world.outcome, world.matching, hash64(world.key, world.period)
    outcome.period = world.period
    outcome.choice_key, outcome.game_key = hash64(key, CHOICES), hash64(key, GAME)
    outcome.learning_key, outcome.broadcast_key = hash64(key, LEARNING), hash64(key, BROADCAST)
    accounts = world.totals.counts or world.totals.logs
    if len(world.stage_starts) > 1:
        _start_game_if_due(world)
    clear_payoffs(outcome)
    reseats = world.period == 0 or not matching.partners
    if reseats:
        vacate(matching, outcome)
    if world.walk.rank:
        everyone = world.groups[0]
        invoke(everyone.publish, everyone, 0)
        find_winners(world.walk, everyone, outcome)
        reseats = choices_wanted or accounts
        if reseats:
            draw_choices(world.walk, everyone, outcome)
    elif reseats:
        size_rounds(matching, outcome, hash64(key, SEATS))
    if reseats:
        seat_players(matching, outcome, hash64(key, SEATS))
        _find_seats(world)
    if not world.walk.rank:
        for group in world.groups:
            choose_actions(group, outcome)
        if world.control.stop:
            return
        settle_rounds(world.payoff_kernel, world.winner_takes_all, outcome)
    if accounts:
        enter_period(world.totals, outcome, world.slot)
    world.period += 1
    for group in world.groups:
        learn_from(group, outcome)


@Method
def advance(world: World, until: int) -> int:
    """Plays up to period `until`, whose choices are left in the feedback."""
    control = world.control
    while world.period < until and not control.stop:
        before = world.period
        _play(world, before + 1 == until)
        if world.sprints and world.period + 1 < until:
            invoke(world.sprint, world, min(until - 1, world.period + LONGEST_SPRINT))
        control.periods += world.period - before
    return 0
