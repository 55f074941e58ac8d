"""Programs with products on their edges give eager mode's results and gradients.

SEGOPS_DENSE_PROGRAMS says how many random ones there are.
"""

import os

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import segops
from backend_support import assert_same_step, compile_without_inductor

# There are enough edges for several pieces of tiles, and the last tile is short.
NODES, EDGES = 37, 3301
WIDTHS = 3, 12, 16, 40
ACTIVATIONS = F.silu, F.gelu, F.relu, F.softplus, F.elu, torch.tanh, torch.neg


@pytest.fixture(autouse=True)
def fresh_start(rng):
    torch.compiler.reset()
    torch.manual_seed(int(rng.integers(2**31)))


def draw_floats(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype).requires_grad_()


def draw_ids():
    """The last node has no edges."""
    return torch.randint(NODES - 1, [EDGES])


def add_up(x, ids, rows):
    return x.new_zeros((x.shape[0], *rows.shape[1:])).index_add(0, ids, rows)


class RandomProgram:
    """Each step makes a row for each edge, of earlier such rows and of weights of its own."""

    def __init__(self, rng):
        self.rng, self.weights, self.widths, self.steps = rng, [], [16, 16, 12], []
        for _ in range(rng.integers(3, 9)):
            kind = rng.choice([x for x in dir(self) if x.startswith("add_")] + ["add_linear"] * 3)
            step, width = getattr(self, kind)(self.pick())
            self.steps.append(step)
            self.widths.append(width)
        self.ends = [(len(self.widths) - 1, 0), (self.pick(), rng.integers(4))]

    def pick(self, width=None):
        """The later ones are more likely."""
        fit = [at for at, own in enumerate(self.widths) if width in (None, own)]
        return fit[int(len(fit) * self.rng.random() ** 0.4)]

    def draw(self, *shape):
        self.weights.append((torch.randn(shape).double() / shape[-1] ** 0.5).requires_grad_())
        return len(self.weights) - 1

    def add_linear(self, x):
        width = int(self.rng.choice(WIDTHS))
        w, b = self.draw(width, self.widths[x]), self.draw(width)
        if self.rng.integers(2):
            return lambda r, p, *_: F.linear(r[x], p[w], p[b]), width
        return lambda r, p, *_: r[x] @ p[w].T, width

    def add_typed(self, x):
        w = self.draw(5, self.widths[x], 16)
        return lambda r, p, _, a, b: (r[x][:, None] @ p[w][b % 5])[:, 0], 16

    def add_join(self, x):
        parts = [x, *(self.pick() for _ in range(self.rng.integers(1, 3)))]
        return lambda r, *_: torch.cat([r[at] for at in parts], 1), sum(
            self.widths[at] for at in parts
        )

    def add_slice(self, x):
        first, end = sorted(map(int, self.rng.choice(self.widths[x] + 1, 2, replace=False)))
        return lambda r, *_: r[x][:, first:end], end - first

    def add_activation(self, x):
        function = ACTIVATIONS[self.rng.integers(len(ACTIVATIONS))]
        return lambda r, *_: function(r[x]), self.widths[x]

    def add_pair(self, x):
        y, op = self.pick(self.widths[x]), [torch.add, torch.sub, torch.mul][self.rng.integers(3)]
        return lambda r, *_: op(r[x], r[y]), self.widths[x]

    def add_gate(self, x):
        y = self.pick()
        return lambda r, *_: r[x] * r[y].mean(1, keepdim=True).sigmoid(), self.widths[x]

    def add_norm(self, x):
        def normalize(r, *_):
            centred = r[x] - r[x].mean(1, keepdim=True)
            return centred * (centred.square().mean(1, keepdim=True) + 0.1).rsqrt()

        return normalize, self.widths[x]

    def add_directions(self, x):
        return lambda r, *_: (r[2][:, :3, None] * r[x][:, None]).tanh().sum(1), self.widths[x]

    def add_round(self, x):
        return lambda r, _, nodes, a, b: (add_up(nodes, b, r[x]) / 100)[a], self.widths[x]

    def __call__(self, nodes, features, a, b, *weights):
        rows = [nodes[a], nodes.index_select(0, b), features]
        for step in self.steps:
            rows.append(step(rows, weights, nodes, a, b))
        ends = [
            lambda x: add_up(nodes, b, x),
            lambda x: x * 2,
            lambda x: x.sum(0),
            lambda x: add_up(nodes, a, x * features[:, :1]),
        ]
        return [ends[kind](rows[at]) for at, kind in self.ends]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEGOPS_DENSE_PROGRAMS", 12))))
def test_a_random_program(rng, seed):
    program = RandomProgram(rng)
    arguments = draw_floats(NODES, 16), draw_floats(EDGES, 12), draw_ids(), draw_ids()

    def function(*given):
        return program(*given)

    def with_dynamic_rows(*given):
        for each in given[:4]:
            torch._dynamo.maybe_mark_dynamic(each, 0)
        return compile_without_inductor(function)(*given)

    compiled = [compile_without_inductor(function), with_dynamic_rows, segops.jit(function)]
    assert_same_step(function, *arguments, *program.weights, compiled=compiled[seed % 3])


def convolve(x, a, b, first, second):
    hidden = F.linear(torch.cat([x[b], x[a] - x[b]], 1), first)
    return add_up(x, b, F.layer_norm(F.linear(F.silu(hidden), second), [16]))


def draw_convolution(dtype=torch.float64):
    weights = draw_floats(16, 32, dtype=dtype), draw_floats(16, 16, dtype=dtype)
    return draw_floats(NODES, 16, dtype=dtype), draw_ids(), draw_ids(), *weights


@pytest.mark.versions
def test_a_layer_is_one_call_in_each_direction(capfd):
    arguments = draw_convolution()
    compiled = torch.compile(convolve, backend="segops", options={"explain": True})
    assert_same_step(convolve, *arguments, compiled=compiled)
    report = capfd.readouterr().err
    assert report.count("segops: took") == 2 and "segops: left" not in report


def test_little_is_saved_for_each_edge():
    def count_saved(function):
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda x: sizes.append(x.numel()), print):
            function(*draw_convolution())
        return sum(sizes) // (EDGES * 16)

    assert count_saved(convolve) >= 5
    assert count_saved(compile_without_inductor(convolve)) <= 2


@pytest.mark.parametrize("compile", [compile_without_inductor, segops.jit])
def test_a_row_that_no_edge_names_may_be_nan(compile):
    def layer(x, a, b, w):
        return add_up(x, b, (x[a] @ w).tanh()), add_up(x, b, x[a].tanh() @ w)

    x, a, b, _, w = draw_convolution()
    x.data[-1] = torch.nan
    assert_same_step(layer, x, a, b, w, compiled=compile(layer))
    w.data[0, 0] = torch.inf
    found, expected = (each(x, a, b, w)[1][-1] for each in (compile(layer), layer))
    assert found.tolist() == expected.tolist() == [0] * 16


@pytest.mark.parametrize("compile", [compile_without_inductor, segops.jit])
def test_a_difference_far_from_the_origin_keeps_its_digits(compile):
    def layer(x, a, b, w):
        return add_up(x, b, ((x[a] - x[b]) @ w).tanh())

    x, a, b, _, w = draw_convolution(torch.float32)
    x.data += 1e5
    assert_same_step(layer, x, a, b, w, compiled=compile(layer), rtol=1e-3, atol=2e-3)


def test_a_maximum_finds_its_rows_again():
    def layer(x, a, b, first, second):
        rows = F.linear(F.linear(torch.cat([x[a], x[b]], 1), first).relu(), second)
        places = b[:, None].expand_as(rows)
        return torch.zeros_like(x).scatter_reduce(0, places, rows, "amax", include_self=False)

    assert_same_step(layer, *draw_convolution())


@pytest.mark.parametrize("position", [1, 2])
def test_a_bad_id_raises(position):
    arguments = draw_convolution()
    arguments[position][-1] = NODES
    with pytest.raises(IndexError, match=f"index {NODES} is not in"):
        compile_without_inductor(convolve)(*arguments)


def test_dropout_draws_the_same_numbers():
    def layer(x, a, b, first, second):
        rows = F.dropout(F.linear(torch.cat([x[a], x[b]], 1), first), 0.5)
        return add_up(x, b, F.linear(rows, second) * torch.rand(EDGES, 1)) + torch.rand_like(x)

    def seeded(function):
        return lambda *given: torch.manual_seed(1) and function(*given)

    with torch._inductor.config.patch(fallback_random=True):
        compiled = seeded(compile_without_inductor(layer))
        assert_same_step(seeded(layer), *draw_convolution(), compiled=compiled)


def test_an_input_may_be_overwritten_afterwards():
    def layer(x, a, b, first, second):
        return x.add_(convolve(x * 2, a, b, first, second))

    assert_same_step(layer, *draw_convolution())


def test_the_edges_may_depend_on_data():
    def layer(x, a, b, *weights):
        return convolve(x, a[kept := a != b], b[kept], *weights)

    assert_same_step(layer, *draw_convolution())


def test_one_compilation_serves_any_number_of_edges():
    x, a, b, *weights = draw_convolution()
    compiled = compile_without_inductor(lambda x, a, b: convolve(x, a, b, *weights), dynamic=True)
    for count in EDGES, 193, 2:
        given = x, a[:count].clone(), b[:count].clone()
        with torch._dynamo.config.patch(error_on_recompile=True):
            assert_same_step(lambda *x: convolve(*x, *weights), *given, compiled=compiled)


def test_a_large_slice_of_columns_is_read_where_it_lies(rng):
    def layer(rows, ids, w):
        return segops.unsorted_segment_sum(np.tanh(rows @ w), ids, NODES)

    arguments = rng.normal(size=(EDGES, 50))[:, 5:45], draw_ids().numpy(), rng.normal(size=(40, 16))
    np.testing.assert_allclose(segops.jit(layer)(*arguments), layer(*arguments), atol=1e-9)


def test_the_sizes_of_the_first_call_move_a_product_to_the_nodes(capfd):
    def layer(x, a, w):
        return x[a] @ w

    x, a, _, _, w = (each.detach().numpy() for each in draw_convolution())
    segops.compile(segops.jit(layer).mlir(x, a, w), report="ir")
    after = capfd.readouterr().err.split("After MoveDenseOpsPass")[1].split("IR Dump")[0]
    assert "?x16xf64" in after and after.rindex("linalg.generic") < after.rindex("segops.gather")


def test_the_bits_do_not_depend_on_the_threads():
    arguments, compiled = draw_convolution(torch.float32), compile_without_inductor(convolve)

    def take_step(threads):
        torch.set_num_threads(threads)
        result = compiled(*arguments)
        return result, torch.autograd.grad(result.square().sum(), arguments[3:])

    before = torch.get_num_threads()
    try:
        torch.testing.assert_close(take_step(1), take_step(5), rtol=0, atol=0)
    finally:
        torch.set_num_threads(before)


def test_the_gpu_gets_the_rewritten_program_right():
    def layer(x, a, b, first, kinds):
        rows = np.concatenate([x[a], x[b]], 1) @ first
        return segops.unsorted_segment_sum((rows[:, None] @ kinds[a % 3])[:, 0], b, len(x))

    x, a, b, first, _ = (each.detach().numpy() for each in draw_convolution())
    arguments = x, a[:200], b[:200], first.T.copy(), np.stack([first[:, :16]] * 3)
    source = segops.jit(layer).mlir(*arguments)
    found = segops.compile(source, "cuda-emulated").main(*arguments)
    np.testing.assert_allclose(found, layer(*arguments), atol=1e-9)
