"""Inputs of the kinds that have crashed or misled other systems, through every door."""

import re
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import segops
from support.harness import Call, Staged, to_numbers

BF16, HUGE = ml_dtypes.bfloat16, 2**62
NAN, INF = np.nan, np.inf
TOO_LARGE = "too large|cannot allocate"


def i64(values):
    return np.array(values, np.int64)


def f32(values):
    return np.array(values, np.float32)


def segments(name, data, ids, count):
    return Call(f"unsorted_segment_{name}", (data, i64(ids), count))


def one_segment(name, data):
    return segments(name, data, [0] * len(data), 1)


def scatter(name, ref, indices, updates):
    return Call(f"scatter_{name}", (f32(ref), i64(indices), f32(updates)))


def bincount(indices, values, shape, size):
    return Call("sparse_bincount", (i64(indices), i64(values), i64(shape), size, i64([])))


def split(dim, indices, shape):
    return Call("sparse_split", (dim, i64(indices), f32([1]), i64(shape)), {"num_split": "2"})


WORDS = np.array([[b"a", b"b", b"c", b"d"]])
# A program with one or more calls, and for each its first result or a pattern for its error.
CASES = {
    "bf16-sqrt_n": [(one_segment("sqrt_n", np.ones(1024, BF16)), [32])],
    "bf16-mean": [(one_segment("mean", np.repeat([0, 1], 256).astype(BF16)), [0.5])],
    "f16-sum": [(one_segment("sum", np.ones(4096, "f2")), [4096])],
    "f16-prod": [(one_segment("prod", np.array([2**15, 2**15, 2**-14, 2**-14], "f2")), [4])],
    **{
        name: [
            (one_segment(name, f32([1, NAN, 3])), [NAN]),
            (one_segment(name, f32([INF])), [INF]),
            (one_segment(name, f32([-INF])), [-INF]),
            (segments(name, f32([1, 2]), [0, 1], 1), "segment id 1 is not below num_segments, 1"),
            (segments(name, f32([1]), [2**32], 1), "segment id 4294967296 "),
            (segments(name, f32([1, 2]), [0, -(2**63)], 1), [1]),
            (segments(name, f32([1, 2]), [0], 1), "dimension 0 of data is 2"),
            (segments(name, f32([1]), [0], HUGE), TOO_LARGE),
            (segments(name, f32([1]), [0], 2**45), "out of memory"),
            (segments(name, f32([1]), [0], -1), "num_segments -1 is negative"),
        ]
        for name in ("sqrt_n", "sum", "mean", "prod", "min", "max")
    },
    **{
        f"scatter_{name}": [
            (scatter(name, [1, 1], [0, 2], [0, 2]), r"index 2 is not in \[0, 2\)"),
            (scatter(name, [1], [-1], [0]), "index -1 "),
            (scatter(name, [], [0], [0]), "index 0 "),
            (scatter(name, [1], [0, 0], [0]), "dimension 0 of updates is 1"),
            (scatter(name, [1, NAN], [0, 1], [NAN, 1]), [NAN if name == "add" else 1, NAN]),
        ]
        for name in ("min", "max", "add")
    },
    "gather": [
        (Call("gather", (f32([1]), i64([2**32]))), "index 4294967296 "),
        (Call("gather", (f32([]), i64([0]))), "params has no rows"),
    ],
    "bincount": [
        (bincount([[1, 0]], [-1], [2, 1], 3), [[0, 0, 0], [0, 0, 0]]),
        (bincount([[0, 0]], [3], [2, 1], 3), [[0, 0, 0], [0, 0, 0]]),
        (bincount([[1, 0]], [1], [HUGE, 1], 4), TOO_LARGE),
        (bincount([[2, 0]], [1], [2, 1], 3), "coordinate 2 "),
        (bincount([[0, 0]], [1], [2, 1], -3), "size -3 is negative"),
        (bincount([[0, 0]], [1], [-2, 1], 3), "size -2 in dimension 0"),
    ],
    "join-rows": [
        (segments("join", WORDS, [0], HUGE), TOO_LARGE),
        (segments("join", WORDS, [0], -1), "num_segments -1 is negative"),
    ],
    "join": [
        (segments("join", WORDS[0], [0] * 4, HUGE - 1), TOO_LARGE),
        (segments("join", WORDS[0], [0, 0, -1, 0], 1), "segment id -1 "),
    ],
    "split": [
        (split(0, [[200, 0]], [4, 1]), "coordinate 200 "),
        (split(0, [[0, -1]], [4, 1]), "coordinate -1 "),
        (split(2, [[0, 0]], [4, 1]), "split_dim 2 "),
        (split(1, [[0, 0]], [4, 1]), "num_split 2 is more than 1"),
        (split(0, [[0, 0]], [2**63 - 1, 1]), [[0, 0]]),
    ],
}


def check(run, expected):
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            run()
    else:
        np.testing.assert_array_equal(run().astype(np.float64), expected)


def as_saved(call):
    """The harness spells bfloat16 as .npy files do."""
    operands = [x.view("V2") if np.asarray(x).dtype == BF16 else x for x in call.operands]
    return Call(call.op, operands, call.attributes)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("target", ["cpu", "cuda-emulated"])
def test_through_python_and_the_c_api(name, target):
    main = segops.compile(as_saved(CASES[name][0][0]).to_mlir(), target).main
    for call, expected in CASES[name]:
        own = [np.copy(x) if isinstance(x, np.ndarray) else x for x in call.operands]

        def run(own=own):
            found = main(*own)
            return found[0] if isinstance(found, tuple) else found

        check(run, expected)
        if isinstance(expected, str):
            np.testing.assert_array_equal(own[0], call.operands[0])


@pytest.mark.parametrize("name", ["bf16-mean", "min", "bincount", "join-rows", "split"])
def test_through_the_runner(runner, tmp_path, name):
    for call, expected in CASES[name][:4]:
        run = Staged(runner, as_saved(call), tmp_path).run()
        if isinstance(expected, str):
            assert run.status == 1
            assert re.search(rf"call.mlir:\d+:\d+: error: .*({expected})", run.stderr)
        else:
            np.testing.assert_array_equal(to_numbers(run.results[0]), expected)


def test_overlapping_arguments():
    ref = i64([2, 0, 1, 9])
    assert segops.scatter_min(ref, ref[:3], ref[1:]).tolist() == [1, 0, 0, 9]
    ref = np.arange(200_000.0)
    segops.scatter_add(ref, np.arange(199_999) + 1, ref[:-1])
    np.testing.assert_array_equal(ref[1:], 2 * np.arange(199_999) + 1)


def test_locked_updates_of_dense_and_strided_views_lose_nothing():
    ref, at = np.zeros(40_000, np.int64), np.arange(20_000)

    def work(view, indices):
        for _ in range(300):
            segops.scatter_add(view, indices, 1, use_locking=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, [ref, ref[::2], ref, ref[::2]], [2 * at, at] * 2))
    assert (ref[::2] == 1200).all()


def test_a_soak_keeps_memory_flat(python):
    code = """
        import numpy as np, segops as s
        good, bad = np.arange(64) % 8, np.arange(64)
        x, words, big = np.ones((64, 4)), np.full(64, b"ab"), np.arange(60_000) % 5000
        calls = [
            lambda ids: s.unsorted_segment_sqrt_n(x, ids, 8),
            lambda ids: s.unsorted_segment_join(words, ids, 8),
            lambda ids: s.scatter_min(x[:8], ids, x),
            lambda ids: s.sparse_bincount(ids[:, None], ids, [8], 8),
            lambda ids: s.sparse_split(0, ids[:, None], ids, [8], 2),
        ]

        def soak(count):
            errors = 0
            for n in range(count):
                try:
                    calls[n % 5](bad if n % 2 else good)
                    if n % 100 == 0:
                        s.unsorted_segment_sum(big, big, 5000 - n % 200)
                except ValueError:
                    errors += 1
            return errors, int(open("/proc/self/statm").read().split()[1]) * 4096

        _, before = soak(10_000)
        errors, after = soak(100_000)
        print(errors, after - before)"""
    errors, growth = map(int, python(code).split())
    # Ten bytes a call.
    assert (errors, growth < 10**6) == (50_500, True), growth


def test_deep_programs_on_a_small_stack(python):
    code = """
        import threading, segops

        def work():
            for depth in (250, 10**5):
                text = "module attributes {a.b = " + "[" * depth + "]" * depth + "} {}"
                try:
                    print(list(segops.compile(text.encode("utf-16"))))
                except ValueError as error:
                    print(error)

        threading.stack_size(128 << 10)
        threading.Thread(target=work).start()"""
    assert python(code) == "[]\n<mlir>: brackets nest more than 256 deep, on line 1\n"
