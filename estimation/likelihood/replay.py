"""The kernel that shows a rule what subjects saw, and scores what it predicts that they do next."""

from imitari.agents.observation.outcome import PeriodOutcome, player_count
from imitari.agents.state.group import GroupState, begin_group, end_period, strategy_of
from imitari.native import (
    Call,
    Control,
    FloatCube,
    FloatRows,
    Floats,
    Ints,
    Longs,
    Method,
    Struct,
    elementary,
    inline,
    invoke,
    routine,
    view,
)
from imitari.native.arrays import add_scaled, dot, fill, pick, scale_into, span, unsigned
from imitari.native.jit import reduction
from imitari.native.random import hash64

LEAST_CHANCE = 1e-300  # a choice that is less likely counts as impossible
# What is summed, for a game's later periods; FIRST is added for its first.
SSD, LOG_LIKELIHOOD, IMPOSSIBLE, CHI_SQUARE, FIRST = range(5)
MEASURES = 2 * FIRST


class Seats(Struct):
    """Every choice, in order."""

    first_seats: Longs  # by round
    winners: Longs  # by round: a seat, or -1
    agents: Ints  # empty where the data are counts
    positions: Ints
    payoffs: Floats
    scored: Ints  # empty if all are


class Targets(Struct):
    """The shares of the actions chosen in each step, as a sparse table.

    The last position may stand for many actions; see `targets_of`.
    """

    first_entries: Longs
    positions: Ints
    shares: Floats
    squares: Floats  # by step: the sum of the squared shares
    players: Floats  # likewise: how many are scored
    shapes: FloatRows  # the initial shape, by session or for all
    last_excess: Floats  # likewise: what the last position's squared chance counts for, less 1


class Replay(Struct):
    first_steps: Longs  # by session
    first_subjects: Longs
    periods: Longs  # by step, counted from 0 in each session
    first_rounds: Longs
    stage_starts: Longs
    seats: Seats
    targets: Targets
    outcome: PeriodOutcome
    control: Control

    groups: list[GroupState]  # several copies, if learning is random
    key: int
    shape: Floats  # the one that the cohorts start from
    alike: bool  # the cohorts have one agent, who stands for all
    scripted: bool
    started: Call  # (slot), for rules with Mesa agents
    period: int  # completed
    strategy: Floats
    mean: Floats

    sessions: Longs  # those to replay
    likelihood: bool
    sums: FloatCube  # (slot, session, measure)
    by_subject: FloatRows  # (slot, subject): the loss after the first period, if wanted
    predictions: FloatRows  # (step, position), for as many steps as it has room for


@inline
def _seat(replay: Replay, step: int) -> None:
    """Fills the feedback with a step's choices, or with none if the step is -1."""
    outcome, seats = replay.outcome, replay.seats
    known, count = len(seats.agents) > 0, 0
    for agent in span(outcome.players, 0, player_count(outcome)):
        outcome.seat_of[unsigned(agent)] = -1
    outcome.rounds, outcome.earner_count, outcome.starts[1], outcome.winners[0] = 1, 0, 0, -1
    if step < 0:
        return
    first = replay.first_rounds[step]
    outcome.rounds, offset = replay.first_rounds[step + 1] - first, seats.first_seats[first]
    for round in range(outcome.rounds):
        outcome.starts[round + 1] = seats.first_seats[first + round + 1] - offset
        outcome.winners[round] = max(seats.winners[first + round] - offset, -1)
        for seat in range(outcome.starts[round], outcome.starts[round + 1]):
            here, there = unsigned(seat), unsigned(offset + seat)
            agent, payoff = seats.agents[there] if known else seat, seats.payoffs[there]
            outcome.players[here], outcome.seat_of[unsigned(agent)] = agent, seat
            outcome.actions[here], outcome.payoffs[here] = seats.positions[there], payoff
            outcome.round_of[here], outcome.earners[unsigned(count)] = round, seat
            count += payoff > outcome.lowest_payoff
    outcome.earner_count = count


@view
def _strategy(replay: Replay, agent: int) -> Floats:
    groups = replay.groups
    if len(groups) > 1:
        fill(replay.strategy, 0.0)
    for group in groups:
        strategy = strategy_of(group, agent)
        if len(groups) == 1:
            return strategy
        add_scaled(replay.strategy, strategy, 1 / len(groups))
    return replay.strategy


@inline
def _log(chance: float) -> float:
    return elementary.log(chance if chance >= LEAST_CHANCE else LEAST_CHANCE)


@reduction
def _overlap(strategy: Floats, positions: Ints, shares: Floats) -> float:
    result = 0.0
    for i in range(len(shares)):
        result += strategy[unsigned(positions[i])] * shares[i]
    return result


@routine
def _score(replay: Replay, slot: int, session: int, step: int) -> None:
    outcome, targets, later = replay.outcome, replay.targets, replay.groups[0].period > 0
    sums = span(replay.sums[slot, session], 0 if later else FIRST, FIRST)
    players, personal = targets.players[step], later and len(replay.by_subject) > 0
    mean = _strategy(replay, 0) if replay.alike else replay.mean
    if not replay.alike:
        fill(mean, 0.0)
    scored, offset = replay.seats.scored, replay.seats.first_seats[replay.first_rounds[step]]
    for seat in range(player_count(outcome) if personal or not replay.alike else 0):
        if len(scored) and not scored[offset + seat]:
            continue
        agent = outcome.players[seat]
        strategy = mean if replay.alike else _strategy(replay, agent)
        chance = strategy[outcome.actions[seat]]
        if not replay.alike:
            add_scaled(mean, strategy, 1 / players)
            if replay.likelihood:
                sums[LOG_LIKELIHOOD] += _log(chance)
                sums[IMPOSSIBLE] += not chance >= LEAST_CHANCE
        if personal:
            loss = -_log(chance) if replay.likelihood else dot(strategy, strategy) - 2 * chance + 1
            replay.by_subject[slot, replay.first_subjects[session] + agent] += loss

    start = targets.first_entries[step]
    count = targets.first_entries[step + 1] - start
    positions, shares = span(targets.positions, start, count), span(targets.shares, start, count)
    squares = dot(mean, mean) + pick(targets.last_excess, session) * mean[len(mean) - 1] ** 2
    sums[SSD] += max(0.0, squares - 2 * _overlap(mean, positions, shares) + targets.squares[step])
    if replay.likelihood:
        pearson = -1.0
        for i in range(count):
            chance = mean[unsigned(positions[i])]
            pearson += shares[i] ** 2 / chance
            if replay.alike:
                sums[LOG_LIKELIHOOD] += players * shares[i] * _log(chance)
                sums[IMPOSSIBLE] += players * shares[i] * (not chance >= LEAST_CHANCE)
        sums[CHI_SQUARE] += players * pearson
    if step < len(replay.predictions):
        scale_into(replay.predictions[step], mean, 1.0)


@inline
def _learn(replay: Replay, session: int) -> None:
    outcome = replay.outcome
    outcome.period = replay.period
    replay.period += 1
    key = hash64(hash64(replay.key, session), outcome.period)
    for copy in range(len(replay.groups)):
        outcome.learning_key = hash64(key, copy)
        end_period(replay.groups[copy], outcome, replay.stage_starts)


@Method
def replay_slots(replay: Replay) -> int:
    for session in replay.sessions:
        scale_into(replay.shape, pick(replay.targets.shapes, session), 1.0)
        for slot in range(len(replay.sums)):
            replay.period = 0
            for group in replay.groups:
                begin_group(group, slot)
            if replay.scripted:
                invoke(replay.started, slot)
            step = replay.first_steps[session]
            while step < replay.first_steps[session + 1]:
                if replay.control.stop:
                    return -1
                played = replay.periods[step] == replay.period
                _seat(replay, step if played else -1)
                if played:
                    if replay.targets.players[step]:
                        _score(replay, slot, session, step)
                    step += 1
                _learn(replay, session)
    return 0
