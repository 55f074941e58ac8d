"""PyTorch, JAX, IREE and TensorFlow as peers. Only the process that times one imports it."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from peers.base import Form, Peer, Tensor, has_sorted_ids, join_slices
from support.harness import Array, Call


class Torch(Peer):
    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu, self.xp = on_gpu, importlib.import_module("torch")
        self.device = "cuda" if on_gpu else "cpu"

    def upload(self, array: Array) -> Tensor:
        return self.xp.tensor(array, device=self.device)

    def download(self, array: Tensor) -> Array:
        return np.asarray(array.cpu())

    def copy(self, array: Tensor) -> Tensor:
        return array.clone()

    def wait(self) -> None:
        self.xp.cuda.synchronize()

    def spread(self, keys: Tensor, values: Tensor) -> Tensor:
        return keys.long().reshape(-1, *[1] * (values.ndim - 1)).expand_as(values)

    def adders(self, is_sorted: bool) -> list[Form]:
        return [
            lambda shape, keys, x: x.new_zeros(shape).index_add_(0, keys, x),
            lambda shape, keys, x: x.new_zeros(shape).scatter_add_(0, self.spread(keys, x), x),
        ]

    def bags(self, is_sorted: bool) -> list[Form]:
        def of_sorted(table: Tensor, rows: Tensor, ids: Tensor, count: int) -> Tensor:
            segments = self.xp.arange(count + 1, dtype=ids.dtype, device=self.device)
            starts = self.xp.searchsorted(ids, segments, out_int32=self.on_gpu)
            sums = self.xp.nn.functional.embedding_bag(rows, table, starts[:-1], mode="sum")
            return sums * starts.diff().clip(1, None).rsqrt()[:, None]

        def of_any(table: Tensor, rows: Tensor, ids: Tensor, count: int) -> Tensor:
            ids, order = ids.sort()
            return of_sorted(table, rows[order], ids, count)

        return [of_sorted if is_sorted else of_any]

    def scatter_min(self) -> list[Form]:
        return [
            lambda ref, keys, x: ref.index_reduce_(0, keys, x, "amin"),
            lambda ref, keys, x: ref.scatter_reduce_(0, self.spread(keys, x), x, "amin"),
        ]

    def reducers(self) -> list[Form]:
        def reduce(kind: str, x: Tensor, keys: Tensor, count: int) -> Tensor:
            result = x.new_zeros((count, *x.shape[1:]))
            if kind == "sum":
                return result.scatter_add_(0, self.spread(keys, x), x)
            return result.scatter_reduce_(
                0, self.spread(keys, x), x, f"a{kind}", include_self=False
            )

        return [reduce]

    def arange(self, count: int) -> Tensor:
        return self.xp.arange(count, device=self.device)

    def ones(self, keys: Tensor) -> Tensor:
        return self.xp.ones((), dtype=self.xp.int32, device=self.device).expand(keys.shape)

    def convert(self, array: Tensor, like: Tensor) -> Tensor:
        return array.to(like.dtype)

    def sort(self, slices: Tensor) -> Tensor:
        return self.xp.argsort(slices.to(self.xp.int16), stable=True)


class Inductor(Torch):
    """PyTorch's compiler. It gains nothing on ops whose sizes depend on data."""

    def adders(self, is_sorted: bool) -> list[Form]:
        return super().adders(is_sorted)[:1]

    def bags(self, is_sorted: bool) -> list[Form]:
        return []

    def scatter_min(self) -> list[Form]:
        return super().scatter_min()[1:]

    def forms(self, call: Call) -> list[Form]:
        return [] if call.op == "sparse_split" else super().forms(call)[-1:]

    def compile(self, form: Form, call: Call) -> Form:
        self.xp.compiler.reset()
        compiled: Form = self.xp.compile(form, dynamic=False)
        return compiled


class GroupedTorch(Torch):
    """The rows are sorted by key beforehand, and their scales known, which is not timed."""

    def upload_operands(self, call: Call) -> list[Tensor]:
        table, *rows, ids, count = super().upload_operands(call)
        sizes, order = ids.bincount(minlength=count), ids.argsort(stable=True)
        offsets = self.xp.nn.functional.pad(sizes.cumsum(0), (1, 0)).int()
        scales = sizes.clip(1).rsqrt().to(table.dtype).repeat_interleave(sizes)
        columns, shape = (rows[0][order] if rows else order).int(), (count, len(table))
        matrix = self.xp.sparse_csr_tensor(offsets, columns, scales, shape, check_invariants=False)
        return [table.reshape(len(table), -1), columns, offsets, scales, matrix]

    def forms(self, call: Call) -> list[Form]:
        def by_bags(
            table: Tensor, rows: Tensor, offsets: Tensor, scales: Tensor, _: Tensor
        ) -> Tensor:
            bag = self.xp.nn.functional.embedding_bag
            return bag(rows, table, offsets[:-1], mode="sum", per_sample_weights=scales)

        def by_matrix(table: Tensor, *others: Tensor) -> Tensor:
            result = table.new_empty(len(others[-1]), table.shape[1])
            return self.xp.addmm(result, others[-1], table, beta=0, out=result)

        if call.op != "unsorted_segment_sqrt_n":
            return []
        return [by_bags] if np.asarray(call.operands[0]).itemsize == 2 else [by_bags, by_matrix]


class Jax(Peer):
    def __init__(self, on_gpu: bool) -> None:
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
        # Its forms wait for their own results.
        self.on_gpu, self.xp = False, self.jax.numpy

    def copy(self, array: Tensor) -> Tensor:
        return array.copy().block_until_ready()

    def upload_keys(self, keys: Array) -> Tensor:
        return self.upload(keys)

    def adders(self, is_sorted: bool) -> list[Form]:
        add = self.jax.ops.segment_sum
        return [lambda shape, keys, x: add(x, keys, shape[0], indices_are_sorted=is_sorted)]

    def scatter_min(self) -> list[Form]:
        return [lambda ref, keys, updates: ref.at[keys].min(updates)]

    def reducers(self) -> list[Form]:
        return [lambda kind, *operands: getattr(self.jax.ops, f"segment_{kind}")(*operands)]

    def bincount(self, keys: Tensor, weights: Tensor, size: int) -> Tensor:
        return self.xp.bincount(keys, weights, length=size)

    def sort(self, slices: Tensor) -> Tensor:
        return self.xp.argsort(slices.astype(self.xp.int16), stable=True)

    def subtract(self, indices: Tensor, dim: int, starts: Tensor) -> Tensor:
        return indices.at[:, dim].add(-starts)

    def jit(self, form: Form, call: Call, **options: bool) -> Any:  # noqa: ANN401
        static = [n for n, operand in enumerate(call.operands) if isinstance(operand, int)]
        donated = [0] if call.op == "scatter_min" else []
        return self.jax.jit(form, static_argnums=static, donate_argnums=donated, **options)

    def compile(self, form: Form, call: Call) -> Form:
        compiled = self.jit(form, call)
        return lambda *operands: self.jax.block_until_ready(compiled(*operands))


class Iree(Jax):
    """It compiles the StableHLO of JAX's forms for this CPU, and runs it on a pool of threads.

    A scatter's operands are stored first. IREE would compute them on the stack, which is too small.
    """

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(False)
        self.compiler = importlib.import_module("iree.compiler")
        self.runtime = importlib.import_module("iree.runtime")
        self.config = self.runtime.Config("local-task")

    def upload_operands(self, call: Call) -> list[Tensor]:
        return [x if isinstance(x, int) else self._place(x) for x in call.operands]

    def _place(self, array: Array) -> Tensor:
        return self.runtime.asdevicearray(self.config.device, array)

    def copy(self, array: Tensor) -> Tensor:
        return self._place(array.to_host().copy())

    def adders(self, is_sorted: bool) -> list[Form]:
        (add,), store = super().adders(is_sorted), self.jax.lax.optimization_barrier
        return [
            lambda shape, keys, x: add(
                shape, store(keys.astype("i4")), store(x) if x.ndim > 1 else x
            )
        ]

    def scatter_min(self) -> list[Form]:
        return [lambda ref, keys, x: ref.at[keys].min(x, wrap_negative_indices=False)]

    def reducers(self) -> list[Form]:
        (reduce,), store = super().reducers(), self.jax.lax.optimization_barrier
        return [lambda kind, x, keys, count: reduce(kind, store(x), keys, count)]

    def forms(self, call: Call) -> list[Form]:
        """It fails to compile a split."""
        return [] if call.op == "sparse_split" else super().forms(call)[-1:]

    def compile(self, form: Form, call: Call) -> Form:
        lowered = self.jit(form, call, keep_unused=True).lower(*call.operands)
        flags = [
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
            "--iree-llvmcpu-target-cpu=host",
            "--iree-opt-level=O3",
            "--iree-input-demote-f64-to-f32=false",
        ]
        code = self.compiler.compile_str(
            lowered.as_text(), input_type="stablehlo", extra_args=flags
        )
        module = self.runtime.VmModule.copy_buffer(self.config.vm_instance, code)
        main = self.runtime.load_vm_module(module, self.config).main
        return lambda *operands: main(*(x for x in operands if not isinstance(x, int)))


class TensorFlow(Peer):
    """On the CPU only. Its own kernels are timed; JAX stands for XLA."""

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu, self.xp = False, importlib.import_module("tensorflow")

    def upload(self, array: Array) -> Tensor:
        return self.xp.constant(array)

    def upload_keys(self, keys: Array) -> Tensor:
        return self.upload(keys)

    def copy(self, array: Tensor) -> Tensor:
        return self.xp.Variable(array)

    def forms(self, call: Call) -> list[Form]:
        tf: Any = self.xp

        def of_sorted(table: Tensor, rows: Tensor, ids: Tensor, count: int) -> Tensor:
            return tf.sparse.segment_sqrt_n(table, rows, ids, count)

        def update(ref: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
            # Returning the variable from a graph would copy it.
            tf.raw_ops.ResourceScatterMin(resource=ref.handle, indices=indices, updates=updates)

        def bincount(i: Tensor, v: Tensor, shape: Tensor, size: int, w: Tensor) -> Tensor:
            return tf.raw_ops.SparseBincount(
                indices=i, values=v, dense_shape=shape, size=size, weights=w
            )

        def split(dim: int, i: Tensor, v: Tensor, shape: Tensor) -> Tensor:
            ways = int(call.attributes["num_split"])
            return tf.raw_ops.SparseSplit(
                split_dim=dim, indices=i, values=v, shape=shape, num_split=ways
            )

        def join(words: Tensor, ids: Tensor, count: int) -> Tensor:
            separator = call.attributes["separator"].strip('"')
            return tf.strings.unsorted_segment_join(words, ids, count, separator)

        sqrt_n = tf.math.unsorted_segment_sqrt_n
        if call.gathers:
            plain: Form = lambda table, rows, *rest: sqrt_n(tf.gather(table, rows), *rest)  # noqa: E731
            return [plain, of_sorted] if has_sorted_ids(call) else [plain]
        if has_sorted_ids(call):
            every = tf.range(len(np.asarray(call.operands[1])))
            return [sqrt_n, lambda data, ids, count: of_sorted(data, every, ids, count)]
        forms: dict[str, Form] = {
            "unsorted_segment_sqrt_n": sqrt_n,
            "scatter_min": update,
            "sparse_bincount": bincount,
            "sparse_split": split,
            "unsorted_segment_join": join,
        }
        return [forms[call.op]] if call.op in forms else []

    def compile(self, form: Form, call: Call) -> Form:
        compiled: Callable[..., Tensor] = self.xp.function(form, autograph=False)
        if call.op != "scatter_min":
            return compiled
        return lambda ref, *operands: (compiled(ref, *operands), ref)[1]

    def flatten(self, call: Call, found: Tensor) -> list[Array]:
        if call.op == "sparse_split":
            return join_slices([each.numpy() for part in found for each in part])
        return [found.numpy()]
