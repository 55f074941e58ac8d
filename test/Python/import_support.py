"""Drawing inputs for functions of TensorFlow's, and comparing the imported ones with them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import tensorflow as tf

import segops

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
NUMBERS = [*INTEGERS, *FLOATS, "complex64", "complex128"]
ALL = [*NUMBERS, "bool", "string"]
INDICES = ["int32", "int64"]
STRINGS = np.array([b"", b"a", b"b", b"ab", b"\0\xff"], object)
TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 1e-5, "complex64": 1e-5}
TOLERANCES |= {"float64": 1e-12, "complex128": 1e-12}
# The number of inputs that each compiled program is given.
ROUNDS = 12
TENSORFLOW_ERRORS = tf.errors.OpError, ValueError, TypeError, IndexError


@dataclass
class Argument:
    array: np.ndarray
    # Whether the sizes that never change must be static, as the length of a shape must.
    is_static: bool = False
    is_variable: bool = False


def static(values, dtype="int64"):
    return Argument(np.array(values, dtype), is_static=True)


def variable(array):
    return Argument(array, is_variable=True)


class Draw:
    """The inputs of one round.

    `rng` gives the same in all rounds of a program, such as types, ranks and attributes. Sizes and
    values come from `vary`.
    """

    def __init__(self, seed, program, number):
        self.rng, self._round = np.random.default_rng([seed, program]), number
        self._turn, self._share_fixed = seed + program, self.pick([0, 0, 0.5, 1])

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def flag(self):
        return self.pick([False, True])

    def dtype(self, names):
        """Successive programs go through all of them."""
        return names[self._turn % len(names)]

    def rank(self, least=0, most=3):
        return int(self.rng.integers(least, most + 1))

    def axis(self, rank):
        """Now and then it is out of range."""
        return self.pick([int(self.rng.integers(-rank, max(rank, 1)))] * 12 + [rank, -rank - 1])

    def vary(self, weight=1):
        """In some programs it too is the same in all rounds, for static sizes and constants."""
        is_fixed = self.rng.random() < self._share_fixed * weight
        return np.random.default_rng([self.rng.integers(2**32), 0 if is_fixed else self._round])

    def size(self):
        return int(self.vary().choice([0, 1, 1, 2, 2, 3, 3, 4, 5, 7]))

    def shape(self, least=0, most=3):
        return [self.size() for _ in range(self.rank(least, most))]

    def nearly(self, shape):
        """Now and then a size is wrong."""
        return [size + int(self.vary().random() < 0.04) for size in shape]

    def shrunk(self, shape):
        """A shape that nearly broadcasts to `shape`."""
        kept = shape[self.pick([0, 0, self.rank(0, len(shape))]) :]
        return self.nearly([1 if self.vary().random() < 0.2 else size for size in kept])

    def array(self, dtype, shape, limits=0.25, summed=False):
        """Small numbers, and a share of `limits`. Floats that are `summed` cannot overflow."""
        rng, kind = self.vary(0.3), tf.as_dtype(dtype)
        if dtype == "string":
            return np.array(STRINGS[rng.integers(len(STRINGS), size=shape)], object)
        if dtype == "bool":
            return np.array(rng.random(shape) < 0.5)
        if kind.is_complex:
            return np.array(rng.integers(-8, 9, (*shape, 2)) / 4 @ [1, 1j], dtype)
        if kind.is_integer:
            small = rng.integers(0 if kind.is_unsigned else -6, 7, shape)
            ends = [kind.min, kind.min + 1, kind.max - 1, kind.max]
        else:
            small, ends = rng.integers(-16, 17, shape) / 4, [np.inf, -np.inf, np.nan, -0.0]
            ends += [] if summed else [kind.min, kind.max, 1e-4, 0.1, -12, 88.5, -300, 6e4]
        ends = np.array(ends, kind.as_numpy_dtype)
        small = np.array(small).astype(ends.dtype)
        return np.where(
            rng.random(shape) < limits, ends[rng.integers(len(ends), size=shape)], small
        )

    def ids(self, shape, count, least=0, ordered=False, dtype=None):
        """From `least` up to `count`; but now and then one is outside."""
        rng, dtype = self.vary(0.3), dtype or self.pick(INDICES)
        ids = np.array(rng.integers(least, max(count, least + 1), shape), dtype)
        ids = np.sort(ids) if ordered else ids
        if ids.size and rng.random() < 0.15:
            ids.flat[rng.integers(ids.size)] = rng.choice([-1, count, np.iinfo(dtype).min])
        return ids

    def coordinates(self, shape, spoilt=0.1):
        """Those of a sparse tensor, in order. With the chance `spoilt`, one is outside."""
        rng = self.vary()
        found = np.argwhere(rng.random(shape) < 0.5)
        if found.size and rng.random() < spoilt:
            found[-1, rng.integers(len(shape))] = rng.choice([-1, max(shape)])
        return Argument(found, is_static=True)

    def splits(self, count):
        """Those of a ragged tensor of `count` values."""
        return np.array([0, *np.sort(self.vary().integers(0, count + 1, self.size())), count])


def _to_numpy(value):
    """Through TensorFlow, so that strings are bytes."""
    dtype = tf.as_dtype(value.dtype)
    return np.asarray(tf.convert_to_tensor(value, dtype).numpy(), dtype.as_numpy_dtype)


def _copy(array):
    """An empty array of objects would not say that its strings are bytes."""
    return tf.constant(array, tf.string) if array.dtype == object else array.copy()


def _run(function, arguments, convert):
    """The results, and then what the variables hold."""
    given = [tf.Variable(x.array) if x.is_variable else convert(x.array) for x in arguments]
    results = tf.nest.flatten(function(*given), expand_composites=True)
    return [_to_numpy(x) for x in results + [x for x in given if isinstance(x, tf.Variable)]]


def _find_spec(versions, rng):
    """How one argument is traced. None makes it a constant."""
    first = versions[0]
    is_static = first.is_static or rng.random() < 0.7
    sizes = zip(*(each.array.shape for each in versions), strict=True)
    shape = [size[0] if is_static and len(set(size)) == 1 else None for size in sizes]
    if first.is_variable:
        return tf.Variable(first.array, shape=shape)
    if rng.random() < 0.6 and all(np.array_equal(first.array, x.array) for x in versions):
        return None
    return tf.TensorSpec(shape, tf.as_dtype(first.array.dtype))


def _hide_shapes(function):
    def hidden(*arguments):
        tensors = {at: x for at, x in enumerate(arguments) if not isinstance(x, tf.Variable)}
        specs = {at: tf.TensorSpec(None, x.dtype) for at, x in tensors.items()}

        @tf.function(input_signature=[specs], autograph=False)
        def unranked(tensors):
            return function(*(tensors.get(at, x) for at, x in enumerate(arguments)))

        return unranked(tensors)

    return hidden


def _trace(function, arguments, specs):
    """The function and its export, or two None.

    If TensorFlow sees a mistake in the shapes, they are hidden from it, so that segops must.
    """

    def with_constants(function, *given):
        rest, pairs = iter(given), zip(arguments, specs, strict=True)
        return function(*(tf.constant(x.array) if s is None else next(rest) for x, s in pairs))

    given = [each for each in specs if each is not None]
    for each in function, _hide_shapes(function):
        with suppress(*TENSORFLOW_ERRORS):
            traced = tf.function(partial(with_constants, each), autograph=False)
            concrete = traced.get_concrete_function(*given)
            return concrete, tf.mlir.experimental.convert_function(concrete)
    return None, None


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        tolerance = TOLERANCES.get(b.dtype.name)
        if tolerance is None:
            assert a.tolist() == b.tolist()
        elif b.dtype.kind == "c":
            # Libraries differ in which parts of a quotient by 0 are infinite.
            a, b = (np.where(np.isfinite(each), each, np.nan) for each in (a, b))
            np.testing.assert_allclose(a, b, tolerance, tolerance)
        else:
            np.testing.assert_allclose(a.astype(float), b.astype(float), tolerance, tolerance)


def _ask_tensorflow(function, arguments):
    """Its results or its error; or None if it lacks the op for these types."""
    try:
        return _run(function, arguments, tf.constant)
    except (TypeError, tf.errors.NotFoundError, tf.errors.UnimplementedError):
        return None
    except TENSORFLOW_ERRORS as error:
        return None if "list of allowed values" in str(error) else error


def _compare_round(compiled, arguments, expected, differences):
    """Whether both give results."""
    try:
        found = _run(compiled, arguments, _copy)
    except ValueError as error:
        assert isinstance(expected, Exception) or re.search(differences, str(error)), error
        return False
    if isinstance(expected, Exception):
        assert re.search(differences, str(expected)), f"only TensorFlow raises: {expected}"
        return False
    assert_same(found, expected)
    return True


def compare(case, seed, program, differences):
    """Imports one program, and returns in how many rounds it gives TensorFlow's results.

    In the others both must raise, unless `differences` matches the message of the one that does.
    """
    drawn = [case(Draw(seed, program, number)) for number in range(ROUNDS)]
    function = drawn[0][0]
    rounds = [
        [x if isinstance(x, Argument) else Argument(np.asarray(x)) for x in arguments]
        for _, *arguments in drawn
    ]
    answers = [_ask_tensorflow(function, each) for each in rounds]
    rng = np.random.default_rng([seed, program, ROUNDS])
    specs = [_find_spec(versions, rng) for versions in zip(*rounds, strict=True)]
    concrete, text = (None, None) if None in answers else _trace(function, rounds[0], specs)
    if concrete is None:
        return 0
    try:
        compiled = segops.from_tensorflow(concrete)
    except ValueError as error:
        assert re.search(r"'(tf|segops)\.\w+' op", str(error)), error
        is_valid = any(isinstance(each, list) for each in answers)
        assert not is_valid or re.search(differences, str(error)), error
        return 0
    # The export drops an op whose result it can tell from the shapes, and so its errors.
    is_dropped = not re.search(r'"tf\.(?!Const|Identity)', text)
    count = 0
    for arguments, expected in zip(rounds, answers, strict=True):
        if is_dropped and isinstance(expected, Exception):
            continue
        given = [x for x, spec in zip(arguments, specs, strict=True) if spec is not None]
        try:
            count += _compare_round(compiled, given, expected, differences)
        except AssertionError as error:
            error.add_note(f"Program {program}, traced for {specs}, is given {arguments}")
            raise
    return count
