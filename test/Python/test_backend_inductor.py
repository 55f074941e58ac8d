"""The back end together with Inductor's own code, its cache, autocast and several processes."""

import pytest
import torch

import segops
from backend_support import assert_same_step

LAYER = """
    import torch

    class Layer(torch.nn.Linear):
        def forward(self, x, a, b):
            h = super().forward(x)
            return h.index_add(0, b, (h[a] - h[b]).relu())

    def draw(seed):
        torch.manual_seed(seed)
        return torch.randn(30, 16), *torch.randint(30, (2, 200))
"""


@pytest.fixture(autouse=True)
def fresh_start(rng):
    torch.compiler.reset()
    torch.manual_seed(int(rng.integers(2**31)))


def compile_explained(function, **options):
    return torch.compile(function, backend="segops", options={"explain": True}, **options)


def draw_graph(nodes=30, edges=200):
    x = torch.randn(nodes, 16, requires_grad=True)
    return x, torch.randint(nodes, (edges,)), torch.randint(nodes, (edges,))


def add_neighbours(x, a, b):
    return torch.zeros_like(x).index_add(0, b, x[a])


def pool(x, a, b):
    rows = (x[a] * 0.7 + x[b]).exp()
    index = b[:, None].expand_as(rows)
    peaks = torch.zeros_like(x).scatter_reduce(0, index, rows, "amax", include_self=False)
    return peaks.index_add(0, a, x[b] * peaks[a].sum(1, keepdim=True).tanh())


@pytest.mark.versions
def test_sampled_batches_and_inference(capfd):
    compiled = compile_explained(pool, dynamic=True)
    for nodes, edges in (30, 200), (900, 7000):
        assert_same_step(pool, *draw_graph(nodes, edges), compiled=compiled, rtol=1e-3, atol=1e-3)
        assert ("segops: took" in capfd.readouterr().err) == (nodes == 30)
    with torch.no_grad():
        assert_same_step(pool, *draw_graph(), compiled=compiled, rtol=1e-3, atol=1e-3)
    assert "segops: took" in capfd.readouterr().err


def test_ids_that_change_in_place_through_numpy():
    compiled, (x, a, b) = torch.compile(add_neighbours, backend="segops"), draw_graph()
    for _ in range(2):
        torch.testing.assert_close(compiled(x.detach(), a, b), add_neighbours(x.detach(), a, b))
        b.numpy()[:100] = 3


def test_an_input_that_is_overwritten_after_its_gather(capfd):
    def update(weights, state, a, b):
        sums = torch.zeros_like(state).index_add(0, b, state[a] * weights[a])
        state.index_add_(0, b, sums.detach()[a])
        return sums

    weights, a, b = draw_graph()
    compiled = compile_explained(update)
    assert_same_step(
        update, weights, torch.randn(30, 16), a, b, compiled=compiled, rtol=1e-4, atol=1e-4
    )
    assert "segops: took" in capfd.readouterr().err


def test_ids_that_are_overwritten_after_they_are_copied():
    def shift(x, a, b):
        rows = x.gather(0, a[:, None].repeat(1, 16))
        a.copy_(b)
        return torch.zeros_like(x).index_add(0, b, rows)

    assert_same_step(shift, *draw_graph(), compiled=compile_explained(shift), rtol=1e-4, atol=1e-4)


@pytest.mark.versions
def test_results_keep_their_strides():
    def add(x, a, b):
        columns = torch.ones(16, 30).T.index_add_(0, b, x[a])
        image = x.view(30, 2, 4, 2).contiguous(memory_format=torch.channels_last)
        sums = torch.zeros_like(image).index_add_(0, b, image[a])
        return (
            columns,
            sums,
            x.T.contiguous().T.index_put([b], x[a], True),
            torch.zeros_like(x.T).index_add_(1, b, x.T[:, a]),
        )

    compiled, given = torch.compile(add, backend="segops", dynamic=True), draw_graph()
    assert_same_step(add, *given, compiled=compiled, rtol=1e-4, atol=1e-4)
    expected = torch.compile(add, backend="aot_eager_decomp_partition")(*given)
    assert [x.stride() for x in compiled(*given)] == [x.stride() for x in expected]
    assert not all(x.is_contiguous() for x in expected)


@pytest.mark.versions
def test_options_are_inductors(capfd):
    seen = []

    def look(graph):
        is_ours = any("segops" in str(node.target) for node in graph.nodes)
        seen.append((is_ours, torch._inductor.config.epilogue_fusion))

    options = {"epilogue-fusion": False, "joint_custom_pre_pass": look, "explain": True}
    compiled, given = torch.compile(add_neighbours, backend="segops", options=options), draw_graph()
    assert_same_step(add_neighbours, *given, compiled=compiled, rtol=1e-4, atol=1e-4)
    assert seen == [(False, False)]
    assert "segops: took" in capfd.readouterr().err
    with pytest.raises(RuntimeError, match="Unexpected optimization option explian"):
        torch.compile(add_neighbours, backend="segops", options={"explian": True})(*given)


@pytest.mark.versions
@pytest.mark.parametrize("backend", ["segops", "inductor"])
def test_the_cpp_wrapper_keeps_mlir_as_it_is(backend):
    """The MLIR of an index that wraps has quotes, besides its line breaks."""
    gather = segops.jit(lambda x, a: x[a])

    def layer(x, a, b, counts):
        segops.scatter_add(counts, b, 1.0)
        return add_neighbours(x, a, b), gather(x, a - 30)

    compiled = torch.compile(layer, backend=backend, options={"cpp_wrapper": True}, fullgraph=True)
    x, a, b = draw_graph()
    assert '"' in gather.mlir(x, a)
    assert_same_step(
        layer, x.detach(), a, b, torch.zeros(30), compiled=compiled, rtol=1e-4, atol=1e-4
    )


def test_autocast(capfd):
    @torch.autocast("cpu")
    def layer(x, a, b, weight):
        h = x @ weight
        rows = h[a] * h[b]
        peaks = h.scatter_reduce(0, b[:, None].expand_as(rows), rows, "amax")
        return torch.zeros_like(h).index_add(0, b, peaks[a])

    # Small whole numbers, whose products are exact in bfloat16.
    x, weight = torch.randint(2, (30, 16)).float(), torch.eye(16, requires_grad=True)
    given = x.requires_grad_(), *draw_graph()[1:], weight
    assert_same_step(layer, *given, compiled=compile_explained(layer), rtol=0.05, atol=0.5)
    assert "segops: took index_add" in capfd.readouterr().err


def test_a_bad_id_of_a_large_input_does_not_end_the_process(python):
    code = """
        import torch

        def score(x, a):
            weights = x[a, :1].sigmoid()
            return torch.zeros_like(x).index_add(0, a, x[a] * weights), weights.tanh()

        x, a = torch.randn(1000, 16), torch.randint(1000, (300_000,))
        a[-5] = 1000
        take = lambda x, a: x[a.long()].tanh()
        beyond = lambda x, _: x[torch.arange(300_000) % 1001].tanh()
        for function, ids in (score, a), (take, a.short()), (take, a.float()), (beyond, a):
            try:
                torch.compile(function, backend="segops")(x, ids)
            except (IndexError, RuntimeError) as error:
                print("1000" in str(error))"""
    assert python(code) == "True\n" * 4


@pytest.mark.versions
def test_a_second_process_uses_the_cache_and_no_threads_of_ours(python, tmp_path):
    code = """
    import os
    layer, given = Layer(16, 16), (torch.randn(3000, 16), *torch.randint(3000, (2, 200_000)))
    compiled = torch.compile(layer, backend="segops")
    expected = layer(*given)
    torch.testing.assert_close(compiled(*given), expected, rtol=1e-3, atol=1e-3)
    compiled(*given).sum().backward()
    before = set(os.listdir("/proc/self/task"))
    import segops
    segops.unsorted_segment_sum(expected.detach().numpy()[given[1]], given[2].numpy(), 3000)
    print(
        segops._core.program.get_program.cache_info().currsize > 0,
        torch._dynamo.utils.counters["inductor"]["fxgraph_cache_hit"] > 0,
        bool(set(os.listdir("/proc/self/task")) - before) or len(os.sched_getaffinity(0)) == 1,
    )"""
    found = [python(LAYER + code, TORCHINDUCTOR_CACHE_DIR=tmp_path / "cache") for _ in range(2)]
    assert found == ["True False True\n", "True True True\n"]


def test_two_processes_average_their_gradients(python):
    code = """
    import os
    rank = int(os.fork() == 0)
    torch.distributed.init_process_group(
        "gloo", init_method=f"file://{os.getcwd()}/store", rank=rank, world_size=2
    )
    torch.manual_seed(7)
    layer = Layer(16, 16)
    expected = sum(torch.autograd.grad(layer(*draw(n)).mean(), layer.weight)[0] for n in (0, 1))
    model = torch.compile(torch.nn.parallel.DistributedDataParallel(layer), backend="segops")
    model(*draw(rank)).mean().backward()
    torch.testing.assert_close(layer.weight.grad, expected / 2)
    torch.distributed.destroy_process_group()
    if rank == 0:
        print(os.wait()[1])"""
    assert python(LAYER + code, GLOO_SOCKET_IFNAME="lo").splitlines()[-1] == "0"
