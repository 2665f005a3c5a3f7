"""Kernels with a mistake each. In the checked mode, `main` prints what every one raises."""

import json

import numpy as np

from imitari.native.arrays import FloatRows, Floats, fill, padded_rows, span, unsigned
from imitari.native.calls import Call, Control, Method, bind, invoke
from imitari.native.checks import KernelError
from imitari.native.jit import entry
from imitari.native.struct import EMPTY, Struct
from imitari.native.vectors import load, rising, store


class Part(Struct):
    number: int


class State(Struct):
    values: Floats
    rows: FloatRows
    spare: Floats = EMPTY
    part: Part
    call: Call


@Method
def index(state: State, how: int, at: int) -> int:
    if how == 0:
        return int(state.values[at] + state.values[-1])
    if how == 1:
        state.values[unsigned(at)] = 1.0
    elif how == 2:
        state.rows[0, at] += 1
    elif how == 3:
        fill(span(state.values, 2, at), 0.0)
    elif how == 4:
        store(state.values, at, rising(0, 1))
    elif how == 5:
        store(state.values, 0, load(span(state.rows[0], 0, 3), at))
    else:
        state.values[12] = 1.0
    return 0


@Method
def compute(state: State, how: int, number: int) -> int:
    if how == 0:
        return 2**number - 1
    if how == 4:
        return number * number
    if how == 1:
        return 1 << number
    return 7 // number if how == 2 else int(1.0 / number)


@Method
def relay(state: State, how: int, number: int) -> int:
    if how == 0:
        return invoke(state.call, 0, number)
    if how == 1:
        return invoke(state.call, number)
    if how == 2:
        return invoke(state.call, state, number)
    if how == 3:
        return invoke(state.call, 0, number / 2)
    return state.part.number if how == 4 else len(state.spare)


@Method
def read(state: State, part: Part) -> int:
    return part.number


@entry
def element(values, at):
    return values[at]


def attempts():
    state = State(values=np.zeros(12), rows=padded_rows(2, 3))
    indexing, computing = bind(index, state), bind(compute, state)
    plain = bind(index, State(values=np.zeros(12), rows=np.zeros((2, 3))))
    relaying, reading = bind(relay, State(call=indexing)), bind(read, state)
    to_python = bind(relay, State(call=Control().python_call(lambda a, b: a + b, 2)))
    part = Part(number=5)
    return {
        "right": lambda: [
            *(indexing(0, 11), indexing(3, 10), indexing(4, 4), indexing(5, 0)),
            *(relaying(5, 0), to_python(0, 3), reading(part), reading(part.address)),
        ],
        "past the end": lambda: indexing(0, 12),
        "negative": lambda: indexing(0, -1),
        "unsigned": lambda: indexing(1, -1),
        "column": lambda: indexing(2, 8),
        "constant": lambda: indexing(6, 0),
        "long span": lambda: indexing(3, 11),
        "negative span": lambda: indexing(3, -1),
        "block": lambda: indexing(4, 5),
        "block past the padding": lambda: indexing(5, 1),
        "block without padding": lambda: plain(5, 0),
        "entry": lambda: element(np.zeros(3), 3),
        "by address": lambda: relaying(0, 12),
        "power": lambda: computing(0, 63),
        "product": lambda: computing(4, 2**32),
        "shift": lambda: computing(1, 64),
        "division": lambda: computing(2, 0),
        "conversion": lambda: computing(3, 0),
        "unset array": lambda: bind(index, State())(0, 0),
        "unset struct": lambda: relaying(4, 0),
        "unset call": lambda: bind(relay, State())(0, 0),
        "empty call": lambda: bind(relay, State(call=Call()))(0, 0),
        "wrong field": lambda: State(part=state),
        "wrong state": lambda: bind(index, part),
        "invoked with too few": lambda: relaying(1, 0),
        "invoked with a struct": lambda: relaying(2, 0),
        "invoked with a float": lambda: relaying(3, 0),
        "python invoked with too few": lambda: to_python(1, 0),
        "called with too few": lambda: indexing(0),
        "called with another struct": lambda: reading(state),
        "called with a number": lambda: reading(7),
        "called with a float": lambda: indexing(0, 1.5),
    }


def outcome(attempt):
    try:
        return attempt()
    except KernelError as error:
        return str(error)


def main():
    print(json.dumps({name: outcome(attempt) for name, attempt in attempts().items()}))
