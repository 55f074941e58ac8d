"""Every GPU strategy against the portable lowering, on inputs of many blocks."""

import re

import numpy as np
import pytest

from support import inputs
from support.harness import TOLERANCE, Call, Program, Staged, deviation
from support.inputs import ROW_DOTS

# Name: the trace on a device of 2 to 150 multiprocessors, then items, keys, row and key order.
STRATEGIES = {
    "scalars": ("global atomics: vectors of 1", 50_021, 30_011, (), "uniform"),
    "scalars-hot": ("global atomics: vectors of 1", 50_021, 30_011, (), "hot"),
    "scalars-sorted": ("global atomics: vectors of 1", 50_021, 30_011, (), "hot-sorted"),
    "rows": ("global atomics: vectors of [248]", 9001, 3001, (3, 8), "zipf"),
    "rows-hot": ("global atomics: vectors of [24]", 9001, 3001, (64,), "hot"),
    "rows-sorted": ("global atomics: vectors of [24]", 9001, 3001, (8,), "sorted"),
    "rows-odd": ("global atomics: vectors of 1", 9001, 3001, (5,), "uniform"),
    "chunks": ("global atomics: vectors of 2", 2003, 1009, (150,), "zipf"),
    "few-keys": ("shared atomics: vectors of 1, .* ([2-9]|\\d\\d) copies", 60_013, 97, (), "zipf"),
    "few-keys-rows": ("shared atomics: vectors of [24]", 25_013, 37, (12,), "hot"),
    "few-keys-chunks": ("shared atomics: vectors of 1", 9001, 23, (67,), "uniform"),
}
FLOATS = ["f2", "V2", "f8"]
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]


@pytest.fixture
def compare(runner, run_on_gpu, tmp_path):
    def compare(call, trace=None, *flags, exact=False):
        staged = Staged(runner, call, tmp_path)
        portable = staged.run("--lowering=portable")
        assert portable.status == 0, portable.stderr
        run = run_on_gpu(staged, "--trace", *flags)
        assert run.status == 0, run.stdout + run.stderr
        assert " 0 blocks not released" in run.stderr
        assert trace is None or re.search(trace, run.stderr), run.stderr
        assert not re.search(r"atomics: .* 1 blocks", run.stderr), run.stderr
        for found, expected in zip(run.results, portable.results, strict=True):
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            tolerance = None if exact else TOLERANCE.get(expected.dtype.str[1:])
            if tolerance:
                assert deviation(found, expected) <= tolerance
            else:
                assert found.tobytes() == expected.tobytes()
        return staged, run

    return compare


def make_sqrt_n(rng, name, dtype="f4"):
    call = inputs.sqrt_n(rng, *STRATEGIES[name][1:], dtype)
    data, ids, _ = call.operands
    dropped = rng.random(len(ids)) < 0.05
    ids[dropped] = -3
    if dtype != "V2":
        data[dropped] = np.nan
    return call


def make_special_minima(rng, name, zeros):
    call = inputs.scatter_min(rng, *STRATEGIES[name][1:], "f4")
    ref, _, updates = call.operands
    # In half the rows there are no negative values, so that special ones decide.
    np.abs(ref[::2], out=ref[::2])
    even = call.operands[1] % 2 == 0
    updates[even] = np.abs(updates[even])
    for array, specials in ((ref, (0.0, -0.0)), (updates, zeros)):
        for special in (np.nan, -np.nan, np.inf, 1e-42, *specials):
            array[rng.random(array.shape) < 0.02] = special
    return call


def sample(*values):
    return pytest.param(*values, marks=pytest.mark.sample)


SAMPLED = "scalars-hot", "rows", "chunks", "few-keys-rows"


@pytest.mark.parametrize("name", [sample(x) if x in SAMPLED else x for x in STRATEGIES])
def test_sqrt_n(compare, rng, name):
    """An f32 sum takes one element at a time."""
    compare(make_sqrt_n(rng, name), re.sub(r"of (2|\[\d+\])", "of 1", STRATEGIES[name][0]))


@pytest.mark.parametrize(("name", "zero"), list(zip(STRATEGIES, [0.0, -0.0] * 6, strict=False)))
def test_scatter_min(compare, rng, name, zero):
    compare(make_special_minima(rng, name, [zero]), STRATEGIES[name][0], exact=True)


@pytest.mark.parametrize("dtype", [*FLOATS, "c8", "c16"])
@pytest.mark.parametrize("name", ["rows-hot", "few-keys-rows"])
def test_sqrt_n_types(compare, rng, name, dtype):
    compare(make_sqrt_n(rng, name, dtype), STRATEGIES[name][0].split(":")[0])


@pytest.mark.parametrize(
    "dtype", [sample(x) if x in ("f2", "u1") else x for x in FLOATS + INTEGERS]
)
@pytest.mark.parametrize("name", ["rows", "few-keys"])
def test_scatter_min_types(compare, rng, name, dtype):
    call = inputs.scatter_min(rng, *STRATEGIES[name][1:], dtype)
    compare(call, STRATEGIES[name][0], exact=True)


@pytest.mark.sample
def test_a_table_past_48_kib(compare, rng):
    compare(inputs.sqrt_n(rng, 120_011, 150, (48,), "uniform", "f8"), "shared atomics.* 1 copies")


@pytest.mark.parametrize(("chip", "trace"), [(75, "global"), (80, "global"), (90, "shared")])
def test_a_table_may_take_what_the_device_has(compare, rng, target, chip, trace):
    call = inputs.sqrt_n(rng, 13_001, 1500, (16,), "uniform", "f4")
    compare(call, f"{trace} atomics" if target != "cuda" else None, f"--emulated-chip={chip}")


@pytest.mark.sample
@pytest.mark.parametrize("weighted", [False, True])
def test_a_large_table_is_cut_into_ranges_of_keys(compare, rng, weighted):
    call = inputs.bincount(rng, 300_007, 65_536, 0, "zipf", "f4", weighted)
    text = f'module attributes {{segops.strategy = "shared-atomics"}} {{{call.to_mlir()}}}'
    compare(Program(text, call.operands), "shared atomics.* [23] ranges", exact=not weighted)


@pytest.mark.parametrize("chip", [75, 90])
@pytest.mark.parametrize("op", ["scatter_min", "scatter_max"])
@pytest.mark.parametrize(
    ("dtype", "name"), [("f2", "rows"), ("V2", "rows"), ("f2", "few-keys-rows")]
)
def test_packed_extremes_keep_nan_and_zero(compare, rng, op, dtype, name, chip):
    ref, indices, updates = make_special_minima(rng, name, [0.0]).operands
    to_halves = {"f2": lambda x: x.astype("f2"), "V2": lambda x: x.view("V2")[..., 1::2].copy()}[
        dtype
    ]
    sign = 1 if op == "scatter_min" else -1
    call = Call(op, (to_halves(sign * ref), indices, to_halves(sign * updates)))
    compare(call, STRATEGIES[name][0], f"--emulated-chip={chip}", exact=True)


@pytest.mark.parametrize("op", ["unsorted_segment_min", "unsorted_segment_max"])
@pytest.mark.parametrize(
    ("name", "dtype"), [("rows", "f2"), ("few-keys", "f4"), ("scalars-hot", "f8")]
)
def test_a_deterministic_extremum_needs_no_sort(runner, tmp_path, on_gpu, rng, op, name, dtype):
    data, ids, count = inputs.sqrt_n(rng, *STRATEGIES[name][1:], dtype).operands
    data = np.abs(data) * (1 if op.endswith("min") else -1)
    for special, share in (np.nan, 0.0003), (0.0, 0.1), (-0.0, 0.1):
        data[rng.random(data.shape) < share] = special
    staged = Staged(runner, Call(op, (data, ids, count)), tmp_path)
    first, again = (staged.run("--trace", "--deterministic", *on_gpu()) for _ in range(2))
    assert "atomics" in first.stderr
    # The op leaves open which zero wins, and a NaN's bits.
    np.testing.assert_array_equal(first.results[0], staged.run("--lowering=portable").results[0])
    assert again.results[0].tobytes() == first.results[0].tobytes()


@pytest.mark.parametrize("strategy", ["global-atomics", "shared-atomics", "ordered"])
def test_a_strategy_can_be_forced(compare, rng, strategy):
    call = inputs.sqrt_n(rng, 60_013, 3001, (), "uniform", "f4")
    text = f'module attributes {{segops.strategy = "{strategy}"}} {{{call.to_mlir()}}}'
    compare(Program(text, call.operands), strategy.replace("-", " "))


@pytest.mark.sample
@pytest.mark.parametrize(
    ("count", "order"), [(3001, "uniform"), (70_001, "uniform"), (70_001, "sorted")]
)
@pytest.mark.parametrize("bound", [300, 3001])
def test_sorts_of_one_or_two_digits(compare, rng, count, bound, order):
    """The last update wins, so the order must be stable."""
    indices, updates = inputs.keys(rng, count, bound, order), np.arange(count, dtype="f4")
    compare(
        Call("scatter_update", (np.zeros(bound, "f4"), indices, updates)), "ordered", exact=True
    )


@pytest.mark.parametrize("kind", ["softmax", "argmin", "var"])
@pytest.mark.parametrize("row", [(), (4,), (12,)])
def test_lanes_share_a_narrow_segment(compare, rng, kind, row):
    compare(inputs.reduction(rng, 5003, 211, row, kind), "ordered")


@pytest.mark.parametrize(
    ("width", "dtype"), [(64, "f4"), (24, "f2"), (6, "f8"), (5, "f4"), (32, "u1")]
)
@pytest.mark.parametrize("is_static", [True, False])
def test_gather(compare, rng, width, dtype, is_static):
    table, rows = inputs.numbers(rng, (301, width), dtype), inputs.keys(rng, 2003, 301, "uniform")
    compare(Call("gather", (table, rows), static_width=is_static), exact=True)


@pytest.mark.sample
@pytest.mark.parametrize("width", [1, 3, 8, 64, 300])
def test_dot_products_of_gathered_rows(compare, rng, width):
    table = inputs.numbers(rng, (301, width), "f4")
    rows = [inputs.keys(rng, 1003, 301, "uniform") for _ in range(2)]
    compare(Program(ROW_DOTS.replace("WIDTH", "?"), (table, *rows)))


@pytest.mark.parametrize("make", [inputs.sqrt_n, inputs.scatter_min])
@pytest.mark.parametrize(("width", "vector"), [(1, 1), (4, 4), (9, 1), (20, 4), (1000, 4)])
def test_dynamic_width(compare, rng, make, width, vector):
    count = 300_000 // (width + 8)
    call = make(rng, count, count, (width,), "zipf", "f4")
    call.static_width = False
    is_sum = make is inputs.sqrt_n
    compare(call, f"global atomics: vectors of {1 if is_sum else vector}")
    if is_sum:
        compare(call, f"ordered: vectors of {vector}", "--deterministic")


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("scalars-hot", "f4"),
        ("few-keys", "c16"),
        ("rows", "f2"),
        ("rows-hot", "f4"),
        ("chunks", "f8"),
        ("few-keys-rows", "V2"),
    ],
)
def test_deterministic_sums(compare, on_gpu, rng, name, dtype):
    call = make_sqrt_n(rng, name, dtype)
    # Sums of numbers with the digits of an f32 would be exact.
    if dtype in ("f8", "c16"):
        call.operands[0][...] /= 3
    staged, first = compare(call, "ordered", "--deterministic")
    again = staged.run("--deterministic", *on_gpu())
    assert again.results[0].tobytes() == first.results[0].tobytes()


def test_default_sums_depend_on_the_order_of_threads(compare, on_gpu, rng):
    """Or else the test above would show nothing."""
    call = make_sqrt_n(rng, "rows-hot", "f8")
    call.operands[0][...] /= 3
    staged, first = compare(call)
    assert any(
        staged.run(*on_gpu()).results[0].tobytes() != first.results[0].tobytes() for _ in range(5)
    )


@pytest.mark.parametrize("name", ["scalars-hot", "rows", "few-keys-chunks"])
def test_deterministic_minima_keep_the_first_zero(compare, rng, name):
    compare(make_special_minima(rng, name, [0.0, -0.0]), "ordered", "--deterministic", exact=True)


@pytest.mark.parametrize("flag", ["--deterministic=false", "--deterministic"])
def test_few_updates_cost_nothing_per_row_of_ref(compare, rng, flag):
    call = inputs.scatter_min(rng, 5000, 1_000_000, (4,), "uniform", "f4")
    _, run = compare(call, None, flag, exact=True)
    assert run.figure(r"peak memory (\d+)") < call.operands[0].nbytes / 100


@pytest.mark.parametrize("mode", ["counts", sample("weights"), "binary"])
@pytest.mark.parametrize(
    ("trace", "bound", "batches", "dtype"),
    [("shared", 100, 0, "f4"), ("global", 200_003, 0, "i4"), ("global", 301, 700, "f8")],
)
def test_bincount(compare, rng, trace, bound, batches, dtype, mode):
    call = inputs.bincount_with_outliers(rng, 70_001, bound, batches, dtype, mode)
    compare(call, trace, exact=mode != "weights")


@pytest.mark.parametrize(
    ("trace", "shape", "dim", "ways", "dtype", "static"),
    [
        sample("partition", [1003, 77], 0, 8, "f4", True),
        ("partition", [1003, 77], 1, 77, "?", False),
        ("partition", [5, 2**62 + 11, 3], 1, 7, "c16", True),
        ("partition", [10**6], 0, 1, "S", True),
        ("partition", [3, 512], 1, 512, "V2", True),
        ("radix sort", [3, 1000], 1, 513, "u1", True),
        sample("radix sort", [50] * 17, 8, 3, "S", True),
    ],
)
def test_split(compare, rng, trace, shape, dim, ways, dtype, static):
    call = inputs.split(rng, 20_011, shape, dim, ways, dtype)
    call.static_width = static
    compare(call, trace, exact=True)


@pytest.mark.parametrize(
    ("count", "bound", "row", "order", "longest", "separator"),
    [
        sample(30_011, 5003, (), "uniform", 12, " "),
        (30_011, 256, (), "sorted", 40, ""),
        (30_011, 7, (), "hot", 1, ", and then, at some length, "),
        (10_007, 400_009, (), "uniform", 17, "\\FF"),
        sample(5003, 1009, (2, 3), "uniform", 20, "--"),
        (7, 2, (), "uniform", 100_000, ":"),
    ],
)
def test_join(compare, rng, count, bound, row, order, longest, separator):
    words, ids = inputs.words(rng, (count, *row), 0, longest), inputs.keys(rng, count, bound, order)
    call = Call("unsorted_segment_join", (words, ids, bound), {"separator": f'"{separator}"'})
    compare(call, "radix sort")


def test_a_scan_of_several_tiles_a_block(compare, rng):
    words, ids = inputs.words(rng, (1100, 1000), 0, 2), inputs.keys(rng, 1100, 50, "uniform")
    compare(Call("unsorted_segment_join", (words, ids, 50)))


def make_bad_call(rng, kind):
    """A call in which many items are bad, each with its own message."""
    count, first = 40_009, 17_321
    bad = 2**31 - 1 - np.arange(count - first)
    if kind == "join":
        call = inputs.join(rng, count, 1000, "uniform")
    elif kind in ("split", "bincount"):
        call = (
            inputs.split(rng, count, [9, 9, 9], 0, 3, "f4")
            if kind == "split"
            else inputs.bincount(rng, count, 50, 9, "uniform", "f4", True)
        )
        call.static_width = kind == "bincount"
        call.operands[kind == "split"][first:, -1] = -(bad << 20)
        return call
    else:
        make, bound, row = {
            "global": (inputs.sqrt_n, 30_000, (8,)),
            "shared": (inputs.sqrt_n, 50, ()),
            "scatter": (inputs.scatter_min, 30_000, ()),
        }[kind]
        call = make(rng, count, bound, row, "uniform", "f4")
    call.operands[1][first:] = bad
    return call


@pytest.mark.sample
@pytest.mark.parametrize("kind", ["global", "shared", "scatter", "join", "split", "bincount"])
def test_the_first_bad_item_gives_the_error(runner, run_on_gpu, tmp_path, rng, kind):
    staged = Staged(runner, make_bad_call(rng, kind), tmp_path)
    expected = staged.run()
    assert expected.status == 1
    assert str(2**31 - 1) in expected.stderr or str((2**31 - 1) << 20) in expected.stderr
    for flags in ([], ["--deterministic"]):
        run = run_on_gpu(staged, *flags)
        assert (run.status, run.stderr) == (1, expected.stderr)
    assert not staged.outputs[0].exists()
