"""What kernels are made of. Array operations are in `arrays`, and keyed draws in `random`."""

from imitari.native.arrays import FloatCube, FloatRows, Floats, IntRows, Ints, LongRows, Longs
from imitari.native.calls import Call, Control, Method, bind, invoke
from imitari.native.jit import entry, inline, routine, spliced, view
from imitari.native.struct import EMPTY, Struct

__all__ = [
    "EMPTY",
    "Call",
    "Control",
    "FloatCube",
    "FloatRows",
    "Floats",
    "IntRows",
    "Ints",
    "LongRows",
    "Longs",
    "Method",
    "Struct",
    "bind",
    "entry",
    "inline",
    "invoke",
    "routine",
    "spliced",
    "view",
]
