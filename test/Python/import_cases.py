"""For each op that the importer takes, how to draw a function and its arguments."""

import inspect
import math
from functools import partial

import numpy as np
import tensorflow as tf

from import_support import ALL, FLOATS, INDICES, INTEGERS, NUMBERS, static, variable

COUNTS = [*INDICES, "float32", "float64"]
OPS, FUNCTIONS = {}, {}


def register(table, names):
    def add(case):
        table.update({name: partial(case, name) for name in names.split()})
        return case

    return add


ops, functions = partial(register, OPS), partial(register, FUNCTIONS)


def raw(name, **attributes):
    """The op, with its other operands by position."""
    op = getattr(tf.raw_ops, name)
    names = [each for each in inspect.signature(op).parameters if each not in attributes]
    return lambda *operands: op(**dict(zip(names, operands, strict=False)), **attributes)


# Arithmetic


@ops("Abs Exp IsFinite Log Log1p Neg Reciprocal Relu Rsqrt Sigmoid Sqrt Square Tanh LogicalNot")
def unary(name, draw):
    dtype = "bool" if name == "LogicalNot" else draw.dtype(NUMBERS)
    return raw(name), draw.array(dtype, draw.shape())


@ops("Add AddV2 Sub Mul Div RealDiv DivNoNan FloorDiv FloorMod Pow Maximum Minimum")
@ops("Less LessEqual Greater GreaterEqual Equal NotEqual LogicalAnd LogicalOr")
def binary(name, draw):
    dtype, shape = "bool" if name.startswith("Logical") else draw.dtype(ALL), draw.shape()
    # TensorFlow flushes subnormal quotients to 0, which shows in their floor.
    operands = [draw.array(dtype, draw.shrunk(shape), summed=name == "FloorDiv") for _ in range(2)]
    options = {"incompatible_shape_error": draw.flag()} if name in ("Equal", "NotEqual") else {}
    return raw(name, **options), *operands


@ops("BiasAdd")
def bias_add(name, draw):
    dtype, shape = draw.dtype(NUMBERS), draw.shape(1)
    return raw(name), draw.array(dtype, shape), draw.array(dtype, draw.nearly(shape[-1:]))


@ops("Select SelectV2")
def select(name, draw):
    dtype, shape = draw.dtype(ALL), draw.shape()
    fit = draw.shrunk if name == "SelectV2" else draw.nearly
    condition = draw.array("bool", fit(draw.pick([shape, shape[:1], []])))
    return raw(name), condition, draw.array(dtype, fit(shape)), draw.array(dtype, fit(shape))


@ops("Cast")
def cast(name, draw):
    """It is short, since TensorFlow's vector code converts floats out of range differently."""
    x = draw.array(draw.dtype(ALL[:-1]), [min(draw.size(), 3)], limits=0.5)
    return lambda x: [raw(name, DstT=tf.as_dtype(each))(x) for each in ALL[:-1]], x


# Reductions


@ops("Sum Prod Mean Min Max All Any")
def reduction(name, draw):
    dtype, shape = "bool" if name in ("All", "Any") else draw.dtype(NUMBERS), draw.shape()
    x = draw.array(dtype, shape, limits=0.03, summed=name not in ("Min", "Max"))
    axes = [draw.axis(len(shape)) for _ in range(draw.rank(0, 2))]
    function = raw(name, axis=np.int32(axes), keep_dims=draw.flag())
    return function, (x / 4).astype(x.dtype) if name == "Prod" and dtype not in INTEGERS else x


@ops("Cumsum")
def cumsum(name, draw):
    shape = draw.shape(1)
    function = raw(name, axis=draw.axis(len(shape)), exclusive=draw.flag(), reverse=draw.flag())
    return function, draw.array(draw.dtype(NUMBERS), shape, limits=0.05, summed=True)


@ops("Softmax LogSoftmax")
def softmax(name, draw):
    """Beside NaN or +inf, TensorFlow's kernels disagree with each other."""
    x = draw.array(draw.dtype(FLOATS), draw.shape(1))
    return raw(name), np.where(np.isfinite(x), x, -np.inf).astype(x.dtype)


@ops("MatMul")
def matmul(name, draw):
    dtype, (m, k, n), flips = draw.dtype(NUMBERS), draw.shape(3), (draw.flag(), draw.flag())
    shapes = [m, k], draw.nearly([k, n])
    a, b = (
        draw.array(dtype, shape[::-1] if flip else shape, limits=0.03, summed=True)
        for shape, flip in zip(shapes, flips, strict=True)
    )
    return raw(name, transpose_a=flips[0], transpose_b=flips[1]), a, b


# Shapes


@ops("Identity StopGradient Rank ZerosLike OnesLike Where")
def of_any_tensor(name, draw):
    return raw(name), draw.array(draw.dtype(ALL), draw.shape())


@ops("Shape Size VariableShape")
def sizes(name, draw):
    x, function = draw.array(draw.dtype(ALL), draw.shape()), raw(name, out_type=draw.pick(INDICES))
    return (lambda v: function(v.handle), variable(x)) if name == "VariableShape" else (function, x)


@ops("IdentityN")
def identity_n(name, draw):
    return lambda *all: raw(name)(all), *(
        draw.array(x, draw.shape()) for x in (draw.dtype(ALL), "int8")
    )


@ops("Const")
def constant(name, draw):
    value = draw.array(draw.dtype(ALL), [draw.rank(0, 6) for _ in range(draw.rank())])
    return (lambda: tf.constant(value),)


@ops("Reshape")
def reshape(name, draw):
    factors = draw.shape(0, 4)

    def regroup():
        cuts = [0, *sorted(draw.rank(0, len(factors)) for _ in range(draw.rank(0, 2)))]
        groups = zip(cuts, [*cuts[1:], None], strict=True)
        return [math.prod(factors[a:b]) for a, b in groups][: draw.pick([0] + [3] * 8)]

    x, shape = draw.array(draw.dtype(ALL), regroup()), draw.nearly(regroup())
    shape = [draw.vary().choice([size, -1, -2], p=[0.75, 0.24, 0.01]) for size in shape]
    if draw.flag():
        return raw(name), x, static(shape, draw.pick(INDICES))
    # Each size can be a constant on its own.
    return lambda x, *shape: tf.reshape(x, shape), x, *map(np.int32, shape)


@ops("Squeeze")
def squeeze(name, draw):
    shape = [1 if draw.vary().random() < 0.7 else size for size in draw.shape()]
    axes = [draw.axis(len(shape)) for _ in range(draw.rank(0, 2))]
    return raw(name, axis=axes), draw.array(draw.dtype(ALL), shape)


@ops("ExpandDims")
def expand_dims(name, draw):
    shape = draw.shape()
    return raw(name, axis=draw.axis(len(shape) + 1)), draw.array(draw.dtype(ALL), shape)


@ops("Transpose")
def transpose(name, draw):
    shape = draw.shape()
    order = draw.pick(
        [draw.rng.permutation(len(shape))] * 4 + [[draw.axis(len(shape)) for _ in shape]]
    )
    return raw(name, perm=np.int32(order)), draw.array(draw.dtype(ALL), shape)


@ops("Pack ConcatV2")
def join_tensors(name, draw):
    dtype, shape = draw.dtype(ALL), draw.shape(name == "ConcatV2")
    axis, parts = draw.axis(len(shape) + (name == "Pack")), []
    for _ in range(draw.rank(2, 3)):
        own = draw.nearly(shape)
        if name == "ConcatV2":
            own[axis % len(own)] = draw.pick([0, draw.size(), draw.size()])
        parts.append(draw.array(dtype, own))
    return lambda *parts: raw(name, axis=axis)(parts), *parts


def draw_sizes(draw, sizes):
    """As an operand, in which now and then one is negative."""
    return static([n - 8 * (draw.vary().random() < 0.02) for n in sizes], draw.pick(INDICES))


@ops("Fill")
def fill(name, draw):
    return raw(name), draw_sizes(draw, draw.shape()), draw.array(draw.dtype(ALL), [])


@ops("Tile BroadcastTo")
def repeat(name, draw):
    shape = draw.shape()
    own = draw.shrunk(shape) if name == "BroadcastTo" else [draw.size() for _ in shape]
    return raw(name), draw.array(draw.dtype(ALL), own), draw_sizes(draw, shape)


@ops("Slice")
def slice_(name, draw):
    shape, index = draw.shape(), draw.pick(INDICES)
    begins = draw.nearly([draw.vary().integers(size + 1) for size in shape])
    sizes = [
        draw.vary().integers(-1, max(n - at, 0) + 1) for n, at in zip(shape, begins, strict=True)
    ]
    x = draw.array(draw.dtype(ALL), shape)
    return raw(name), x, static(begins, index), static(draw.nearly(sizes), index)


@ops("StridedSlice")
def strided_slice(name, draw):
    shape, index = draw.shape(), draw.pick(INDICES)
    count, limits = draw.rank(1, len(shape) + 1), np.iinfo(index)
    chances = {"begin": 0.3, "end": 0.3, "ellipsis": 0.15, "new_axis": 0.2, "shrink_axis": 0.2}
    masks = {
        f"{key}_mask": sum(1 << at for at in range(count) if draw.rng.random() < chance)
        for key, chance in chances.items()
    }
    places = [*range(-4, 6), 0, 0, 1, -1, limits.min, limits.max]
    bounds = [static(draw.vary().choice(places, count), index) for _ in range(2)]
    strides = np.array(
        [draw.pick([1] * 12 + [2, 2, 3, limits.max, -1, 0]) for _ in range(count)], index
    )
    return raw(name, strides=strides, **masks), draw.array(draw.dtype(ALL), shape), *bounds


@ops("Range RaggedRange")
def range_(name, draw):
    dtype, length = draw.dtype([*INDICES, "float32"]), draw.size()
    # The larger unit makes distances overflow.
    unit = draw.pick([1, 1, 2**60 if dtype == "int64" else 2**28])
    shapes = [draw.nearly([length])[: name == "RaggedRange" and draw.flag()] for _ in range(3)]
    operands = [(draw.array(dtype, shape, limits=0) * unit).astype(dtype) for shape in shapes]
    return raw(name, **({} if name == "Range" else {"Tsplits": draw.pick(INDICES)})), *operands


# Lookups, segments and scatters


@ops("Gather GatherV2 ResourceGather")
def gather(name, draw):
    dtype, shape = draw.dtype(ALL), draw.shape(1)
    table, ids = draw.array(dtype, shape), draw.ids(draw.shape(0, 2), shape[0])
    if name == "ResourceGather":
        return lambda v, ids: v.sparse_read(ids), variable(table), ids
    axis = draw.pick([0, 0, 0, -len(shape), draw.axis(len(shape))])
    return raw(name, **({"axis": axis} if name == "GatherV2" else {})), table, ids


@ops("ReadVariableOp")
def read(name, draw):
    return lambda v: v.read_value(), variable(draw.array(draw.dtype(ALL), draw.shape()))


@ops("Unique")
def unique(name, draw):
    x = draw.array(draw.dtype([*INTEGERS, "bool", "float32"]), [draw.size() * 5])
    return raw(name, out_idx=draw.pick(INDICES)), x


def draw_rows(name, draw, shape):
    """Without the values for which the manual lists differences from TensorFlow."""
    dtype = draw.dtype(NUMBERS)
    wraps = dtype in INTEGERS and "Mean" in name
    x = draw.array(dtype, shape, 0 if wraps else 0.1, summed=not name.endswith(("Min", "Max")))
    if name.endswith(("Min", "Max")):
        return np.where(np.isfinite(x), x, np.zeros_like(x))
    return (x / 4).astype(x.dtype) if name.endswith("Prod") and dtype not in INTEGERS else x


@ops(" ".join(f"UnsortedSegment{each}" for each in ["Sum", "Prod", "Min", "Max", "Mean", "SqrtN"]))
def unsorted_segment(name, draw):
    """The importer makes the last two of what TensorFlow's functions spell out."""
    shape, count = draw.shape(1, 2), draw.size()
    x = draw_rows(name, draw, draw.nearly(shape) + draw.shape(0, 1))
    spelled = {"Mean": tf.math.unsorted_segment_mean, "SqrtN": tf.math.unsorted_segment_sqrt_n}
    function = spelled.get(name.removeprefix("UnsortedSegment")) or raw(name)
    return function, x, draw.ids(shape, count, least=-1), draw_sizes(draw, [count]).array[0]


def draw_words(draw, shape):
    """TensorFlow drops the separator after leading empty strings."""
    return np.array(draw.array("string", shape) + b"x", object)


@ops("UnsortedSegmentJoin")
def segment_join(name, draw):
    shape, count = draw.shape(1, 2), draw.size()
    words = draw_words(draw, draw.nearly(shape) + draw.shape(0, 1))
    function = raw(name, separator=draw.pick(["", ", ", "é"]))
    return function, words, draw.ids(shape, count), draw_sizes(draw, [count]).array[0]


@ops("SegmentSum SegmentProd SegmentMin SegmentMax SegmentMean")
def sorted_segment(name, draw):
    shape = draw.shape(1)
    return (
        raw(name),
        draw_rows(name, draw, shape),
        draw.ids(draw.nearly(shape[:1]), 5, ordered=True),
    )


@ops(
    " ".join(
        f"SparseSegment{a}{b}" for a in ["Sum", "Mean", "SqrtN"] for b in ["", "WithNumSegments"]
    )
)
def sparse_segment(name, draw):
    shape, length, count = draw.shape(1), draw.size(), draw.size()
    rows, ids = draw.ids([length], shape[0]), draw.ids(draw.nearly([length]), count, ordered=True)
    table = draw.array(draw.dtype(FLOATS), shape, limits=0.1, summed=True)
    return raw(name), table, rows, ids, *[np.int32(count)][: name.endswith("Segments")]


def draw_scatter(name, draw, has_coordinates):
    dtype, shape, batch = draw.dtype(NUMBERS), draw.shape(1), draw.shape(has_coordinates, 2)
    depth, index = draw.rank(1, len(shape)) if has_coordinates else 1, draw.pick(INDICES)
    ids = [draw.ids(batch, size, dtype=index) for size in shape[:depth]]
    rows = draw.pick([draw.nearly(batch + shape[depth:])] * 5 + [[]])
    ref, updates = (draw.array(dtype, each, summed=name.endswith("Add")) for each in (shape, rows))
    return ref, static(np.stack(ids, -1), index) if has_coordinates else ids[0], updates


@ops("TensorScatterAdd TensorScatterMin TensorScatterMax")
def tensor_scatter(name, draw):
    return raw(name), *draw_scatter(name, draw, True)


@ops(" ".join(f"ResourceScatter{a}{b}" for a in ["", "Nd"] for b in ["Add", "Min", "Max"]))
def resource_scatter(name, draw):
    ref, ids, updates = draw_scatter(name, draw, "Nd" in name)

    def update_twice(v, ids, updates):
        seen = []
        for _ in range(2):
            seen.append(v.read_value())
            raw(name)(v.handle, ids, updates)
        return seen

    return update_twice, variable(ref), ids, updates


# Sparse tensors and counts


def draw_sparse(draw, dtype, shape, spoilt=0.1):
    at = draw.coordinates(shape, spoilt)
    return at, draw.array(dtype, [len(at.array)]), static(shape)


def draw_weights(draw, shape):
    shape = draw.pick([draw.nearly(shape), [0]])
    return draw.array(draw.dtype(COUNTS), shape, limits=0.05, summed=True)


@ops("DenseBincount RaggedBincount DenseCountSparseOutput RaggedCountSparseOutput")
@ops("SparseBincount SparseCountSparseOutput")
def count(name, draw):
    index, options, before, after = draw.pick(INDICES), {"binary_output": draw.flag()}, [], []
    shape = draw.shape(1, 2) if name.startswith("Dense") else [draw.size()]
    if name.startswith("Ragged"):
        before = [draw.splits(draw.nearly(shape)[0])]
    if name.startswith("Sparse"):
        spoilt = 0 if name == "SparseBincount" else 0.1
        at, values, dense_shape = draw_sparse(draw, index, draw.shape(1, 2), spoilt)
        shape, before, after = list(values.shape), [at], [dense_shape]
    values, weights = draw.ids(shape, 6, dtype=index), draw_weights(draw, shape)
    if name == "SparseBincount":
        # The manual lists what TensorFlow does with these.
        values, weights = np.maximum(values, 0), weights[: len(values)]
    if name.endswith("Bincount"):
        after.append(draw_sizes(draw, [draw.size()]).array[0].astype(index))
    else:
        values *= draw.pick([1, 1, np.iinfo(index).max // 7])
        options |= {each: draw.pick([-1, -1, 0, 3, 9]) for each in ("minlength", "maxlength")}
    return raw(name, **options), *before, values, *after, weights


@ops("SparseSplit")
def sparse_split(name, draw):
    shape = draw.shape(1)
    tensor = draw_sparse(draw, draw.dtype(ALL), shape, spoilt=0)
    dim = draw.vary().integers(-len(shape), len(shape) + 1)
    return raw(name, num_split=draw.rank(1, 3)), dim, *tensor


@ops("SparseReshape")
def sparse_reshape(name, draw):
    """TensorFlow would divide by a size of 0."""
    shape = [size + 1 for size in draw.shape(1)]
    new = draw.nearly(draw.pick([shape[::-1], [math.prod(shape)], [1, *shape]]))
    new = [-1 if draw.vary().random() < 0.25 else size for size in new]
    return raw(name), draw.coordinates(shape), static(shape), static(new)


@ops("SparseFillEmptyRows RaggedFillEmptyRows")
def fill_empty_rows(name, draw):
    """TensorFlow gives the row ids of a ragged tensor of no rows the wrong rank."""
    dtype, shape = draw.dtype(ALL), draw.shape(1)
    shape[0] += name.startswith("Ragged")
    at, values, dense_shape = draw_sparse(draw, dtype, shape)
    at.array = draw.vary().permutation(at.array)
    if name.startswith("Ragged"):
        at, dense_shape = at.array[:, 0], np.int64(shape[0])
    return raw(name), at, values, dense_shape, draw.array(dtype, [])


@ops("SparseToDense")
def sparse_to_dense(name, draw):
    dtype, shape = draw.dtype(ALL), draw.shape(1)
    at, values, dense_shape = draw_sparse(draw, dtype, shape)
    rng = draw.vary()
    at.array = rng.permutation(at.array) if rng.random() < 0.2 else at.array
    values = draw.pick([values, values, draw.array(dtype, [])])
    return raw(name, validate_indices=draw.flag()), at, dense_shape, values, draw.array(dtype, [])


# Control


@ops("Assert NoOp CheckNumerics")
def check(name, draw):
    def checked(x):
        if name == "CheckNumerics":
            return tf.debugging.check_numerics(x, "x")
        done = raw("Assert")(tf.reduce_all(x < 4), ["too large", x])
        with tf.control_dependencies([tf.group(done)] if name == "NoOp" else []):
            return tf.identity(x)

    return checked, draw.array(draw.dtype(FLOATS), draw.shape(), limits=0.05)


@ops("If StatelessIf PartitionedCall StatefulPartitionedCall")
def call(name, draw):
    dtype, shape = draw.dtype(ALL), draw.shape(1)
    x, y = draw.array(dtype, shape), draw.array(dtype, [draw.size(), *shape[1:]])

    def function(condition, x, y):
        def join():
            return tf.concat([x, y], 0)

        if name.endswith("If"):
            return tf.cond(condition, join, lambda: tf.identity(x)[1:])
        kept = tf.function(join, autograph=False, experimental_attributes={"_noinline": True})
        return join() if tf.executing_eagerly() else kept()

    is_stateful = name in ("If", "StatefulPartitionedCall")
    return function, draw.array("bool", []), variable(x) if is_stateful else x, y


# What TensorFlow's functions export for the five ops


def draw_container(draw, kind):
    """The parts of tensors that differ only in their values, and how to put them together."""
    if kind == "sparse":
        shape = draw.shape(2, 2)
        at = draw.coordinates(shape, spoilt=0)
        layout, sizes = [at, static(shape)], [len(at.array)]
    elif kind == "dense":
        layout, sizes = [], draw.shape(1, 2)
    else:
        sizes = [draw.size()]
        splits = draw.splits(sizes[0])
        lengths = np.diff(splits)
        forms = {"row_splits": splits, "row_lengths": lengths, "row_starts": splits[:-1]}
        forms["value_rowids"] = np.repeat(np.arange(len(lengths)), lengths)
        form = draw.pick(list(forms))
        layout = [forms[form].astype(draw.pick(INDICES))]

    def make(values, *layout):
        if kind == "ragged":
            return getattr(tf.RaggedTensor, f"from_{form}")(values, *layout)
        return tf.SparseTensor(layout[0], values, layout[1]) if layout else values

    return make, sizes, layout


@functions(
    " ".join(f"{a}.bincount/{b}" for a in ["math", "sparse"] for b in ["dense", "sparse", "ragged"])
)
def bincount(name, draw):
    module, kind = name.split(".")[0], name.split("/")[1]
    make, sizes, layout = draw_container(draw, kind)
    options = {each: draw.pick([None, None, 3, 9]) for each in ("minlength", "maxlength")}
    mode, options["axis"] = draw.pick(["count", "weigh", "mark"]), draw.pick([0, -1])

    def function(values, weights, *layout):
        weights = make(weights, *layout) if mode == "weigh" else None
        count = getattr(tf, module).bincount
        return count(make(values, *layout), weights, binary_output=mode == "mark", **options)

    values = np.maximum(draw.ids(sizes, 12), 0)
    return function, values, draw.array(draw.dtype(COUNTS), sizes, 0.05, summed=True), *layout


@functions("sparse.split")
def split(name, draw):
    shape, count, is_dense = draw.shape(1), draw.rank(1, 3), draw.flag()
    axis = draw.axis(len(shape))

    def function(*parts):
        slices = tf.sparse.split(tf.SparseTensor(*parts), count, axis)
        return list(map(tf.sparse.to_dense, slices)) if is_dense else slices

    return function, *draw_sparse(draw, draw.dtype(ALL), shape, spoilt=0)


@functions("strings.unsorted_segment_join strings.reduce_join")
def join(name, draw):
    make, sizes, layout = draw_container(draw, "ragged")
    axis, separator = draw.pick([0, 1, 1]), draw.pick(["", " "])

    def function(*parts):
        words = make(*parts)
        if name == "strings.reduce_join":
            return tf.strings.reduce_join(words, axis, separator=separator)
        ids, count = words.value_rowids(), words.nrows()
        return tf.strings.unsorted_segment_join(words.values, ids, count, separator)

    return function, draw_words(draw, sizes), *layout


@functions("math.unsorted_segment_sqrt_n/ragged math.unsorted_segment_sqrt_n/rows")
def ragged_sqrt_n(name, draw):
    make, sizes, layout = draw_container(draw, "ragged")

    def function(values, ids, *layout):
        data = make(values, *layout)
        ids = make(ids, *layout) if name.endswith("ragged") else tf.range(data.nrows()) % 3
        return tf.math.unsorted_segment_sqrt_n(data, ids, 3)

    values = draw.array(draw.dtype(FLOATS), sizes, 0.05, summed=True)
    return function, values, draw.ids(sizes, 3), *layout


@functions("sparse.segment_sqrt_n")
def sparse_sqrt_n(name, draw):
    count = draw.pick([None, 8])
    _, *arguments = sparse_segment("SparseSegmentSqrtN", draw)
    return partial(tf.sparse.segment_sqrt_n, num_segments=count), *arguments


@functions(
    " ".join(
        f"nn.{a}embedding_lookup_sparse/{b}" for a in ["", "safe_"] for b in ["sparse", "ragged"]
    )
)
def lookup(name, draw):
    name, kind = name.removeprefix("nn.").split("/")
    make, sizes, layout = draw_container(draw, kind)
    is_safe, is_weighted, dtype = name.startswith("safe"), draw.flag(), draw.dtype(FLOATS[2:])
    options = {"max_norm": draw.pick([None, 2.0]), "allow_fast_lookup": draw.flag()}
    options |= {"default_id": draw.pick([None, 1])} if is_safe else {}

    def function(table, ids, weights, *layout):
        weights = make(weights, *layout) if is_weighted else None
        return getattr(tf.nn, name)(table, make(ids, *layout), weights, combiner="sqrtn", **options)

    table = draw.array(dtype, [5, 3], limits=0)
    table = draw.pick([variable(table), static(table, dtype)])
    ids = draw.ids(sizes, 5, least=-is_safe, dtype="int64")
    return function, table, ids, draw.array(dtype, sizes, limits=0), *layout


@functions(
    "compat.v1.scatter_min Variable.scatter_min Variable.scatter_nd_min tensor_scatter_nd_min"
)
def scatter_min(name, draw):
    ref, ids, updates = draw_scatter(name, draw, "_nd_" in name)
    function = {
        "compat.v1.scatter_min": tf.compat.v1.scatter_min,
        "Variable.scatter_min": lambda v, ids, x: v.scatter_min(tf.IndexedSlices(x, ids)),
        "Variable.scatter_nd_min": lambda v, ids, x: v.scatter_nd_min(ids, x),
        "tensor_scatter_nd_min": tf.tensor_scatter_nd_min,
    }[name]
    return lambda *all: tf.identity(function(*all)), variable(ref), ids, updates
