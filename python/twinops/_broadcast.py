"""The broadcasting ops: as the library defines them, and as NumPy does."""

from typing import Literal, Protocol, TypeAlias

from ._dispatch import ops
from ._inputs import Array

Order: TypeAlias = Literal["C", "K"]


class BinaryFunction(Protocol):
    def __call__(
        self, x: Array, y: Array, out: Array | None = None, *, order: Order = "C"
    ) -> Array: ...


def binary_op(
    op: str, x: Array, y: Array, out: Array | None = None, *, order: Order = "C"
) -> Array:
    """Any of the 47 broadcasting ops, by its twinops or libnd4j name and with their meaning.

    So "divide" rounds ints toward zero. The conditions are written "match_condition:MODE:EPS".
    """
    return ops().binary_op(op, x, y, out, order)


def like(name: str) -> BinaryFunction:
    def function(x: Array, y: Array, out: Array | None = None, *, order: Order = "C") -> Array:
        return ops().ufunc(name, x, y, out, order)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"""`numpy.{name}`. An `out` must have the result's own shape and dtype.

    With `order="K"`, a new result's axes lie in memory as the inputs' do.
    """
    return function


add = like("add")
subtract = like("subtract")
multiply = like("multiply")
divide = true_divide = like("divide")
floor_divide = like("floor_divide")
remainder = mod = like("remainder")
fmod = like("fmod")
power = like("power")
minimum = like("minimum")
maximum = like("maximum")
arctan2 = like("arctan2")
equal = like("equal")
not_equal = like("not_equal")
less = like("less")
less_equal = like("less_equal")
greater = like("greater")
greater_equal = like("greater_equal")
logical_and = like("logical_and")
logical_or = like("logical_or")
logical_xor = like("logical_xor")
left_shift = like("left_shift")
right_shift = like("right_shift")
bitwise_and = like("bitwise_and")
bitwise_or = like("bitwise_or")
bitwise_xor = like("bitwise_xor")
