"""One period: draw, choose, settle, observe, learn. Every interface steps this kernel."""

from imitari.abm.ledger import Ledger, enter_period, open_ledger
from imitari.abm.rounds import Seating, clear_seats, seat_players, size_rounds, vacate
from imitari.abm.settling import forget_news, settle_rounds
from imitari.abm.shortcut import Walk, draw_choices, find_winners
from imitari.agents.cohort import (
    Cohort,
    begin_cohort,
    choose_actions,
    learn_from,
    start_game_if_due,
)
from imitari.agents.feedback import Feedback, player_count
from imitari.agents.native.arrays import Longs, unsigned
from imitari.agents.native.calls import Call, Control, Method, invoke
from imitari.agents.native.jit import inline, spliced
from imitari.agents.native.random import bits, gap_scale
from imitari.agents.native.struct import Struct

SEATS, CHOICES, GAME, LEARNING, BROADCAST = range(5)
LONGEST_SPRINT = 2**14  # periods, between chances to stop


class World(Struct):
    feedback: Feedback
    cohorts: list[Cohort]
    seating: Seating
    referee: Call
    winner_takes_all: bool
    stage_starts: Longs
    walk: Walk
    sprints: bool
    sprint: Call  # (world, until)
    ledger: Ledger
    control: Control
    root_key: int
    first_replicate: int
    slot: int
    key: int
    period: int  # completed


@Method
def begin(world: World, slot: int) -> int:
    world.slot, world.period = slot, 0
    world.key = bits(world.root_key, world.first_replicate + slot)
    forget_news(world.feedback)
    world.feedback.broadcast_scale = gap_scale(world.feedback.broadcast)
    open_ledger(world.ledger)
    clear_seats(world.seating, world.feedback)
    for cohort in world.cohorts:
        begin_cohort(cohort, slot)
    return 0


@inline
def _start_game_if_due(world: World) -> None:
    for cohort in world.cohorts:
        start_game_if_due(cohort, world.period, world.stage_starts)


@Method
def start_next_game(world: World) -> int:
    _start_game_if_due(world)
    return 0


@inline
def _find_seats(world: World) -> None:
    count, players = player_count(world.feedback), world.feedback.players
    for cohort in world.cohorts:
        playing, seats, first, size = count, cohort.seats, cohort.first, unsigned(cohort.size)
        if len(world.cohorts) > 1:
            playing = 0
            for seat in range(count):
                seats[unsigned(playing)] = seat
                playing += unsigned(players[seat] - first) < size
        cohort.playing = playing


@spliced
def _play(world: World, choices_wanted: bool) -> None:
    feedback, seating, key = world.feedback, world.seating, bits(world.key, world.period)
    feedback.period = world.period
    feedback.choice_key, feedback.game_key = bits(key, CHOICES), bits(key, GAME)
    feedback.learning_key, feedback.broadcast_key = bits(key, LEARNING), bits(key, BROADCAST)
    accounts = world.ledger.counts or world.ledger.logs
    if len(world.stage_starts) > 1:
        _start_game_if_due(world)
    forget_news(feedback)
    reseats = world.period == 0 or not seating.partners
    if reseats:
        vacate(seating, feedback)
    if world.walk.rank:
        everyone = world.cohorts[0]
        invoke(everyone.publish, everyone, 0)
        find_winners(world.walk, everyone, feedback)
        reseats = choices_wanted or accounts
        if reseats:
            draw_choices(world.walk, everyone, feedback)
    elif reseats:
        size_rounds(seating, feedback, bits(key, SEATS))
    if reseats:
        seat_players(seating, feedback, bits(key, SEATS))
        _find_seats(world)
    if not world.walk.rank:
        for cohort in world.cohorts:
            choose_actions(cohort, feedback)
        if world.control.stop:
            return
        settle_rounds(world.referee, world.winner_takes_all, feedback)
    if accounts:
        enter_period(world.ledger, feedback, world.slot)
    world.period += 1
    for cohort in world.cohorts:
        learn_from(cohort, feedback)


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
