"""`segops.torch.optimize`, and the library that runs exported programs without the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

import segops
import segops.torch

LIBRARY = segops.torch.library_path()
ANY = torch.export.Dim.DYNAMIC

# Each declaration must have the type that PyTorch's own has.
COMPARISON = """
#define TORCH_TARGET_VERSION 0x020A000000000000
#include <torch/csrc/stable/c/shim.h>

#include "API.h"

#define SEGOPS_TORCH_FUNCTION(name, type) static_assert(std::is_same_v<decltype(name), type>);
#include "API.def"

static_assert(segops::pytorch::kABIVersion == TORCH_VERSION_2_10_0);
"""


class Model(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function, self.linear = function, nn.Linear(16, 16)
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x, sources, targets):
        self.calls += 1
        return self.function(self.linear, x, sources, targets)


def add(linear, x, sources, targets):
    return torch.zeros_like(x).index_add(0, targets, linear(x).index_select(0, sources))


def attend(linear, x, sources, targets):
    weights = (x[sources] * linear(x)[targets]).sum(1, keepdim=True).tanh().exp()
    totals = x.new_zeros(x.shape[0], 1).index_add(0, targets, weights)
    return torch.zeros_like(x).index_add(0, targets, weights / totals[targets] * x[sources])


def pool_products(linear, x, sources, targets):
    rows = linear(x[sources] * x[targets]).relu()
    index = targets[:, None].expand_as(rows)
    return x.scatter_reduce(0, index, rows, "amax"), x.scatter_add(0, index, rows)


def look_up(linear, x, sources, targets):
    return nn.functional.embedding_bag(sources, x, torch.tensor([0, 2, 2]), mode="mean")


def branch(linear, x, sources, targets):
    def gather(x, sources, targets):
        return x.index_add(0, targets, x[sources])

    return torch.cond(x.sum() < 1e9, gather, lambda x, *_: -x, (x, sources, targets))


def draw(nodes, edges):
    return torch.randn(nodes, 16), torch.randint(nodes, (edges,)), torch.randint(nodes, (edges,))


def export(function):
    torch.manual_seed(0)
    model = Model(function)
    return model, torch.export.export(model, draw(500, 9000), dynamic_shapes=[{0: ANY}] * 3)


def list_ops(program):
    graphs = [
        x.graph for x in program.graph_module.modules() if isinstance(x, torch.fx.GraphModule)
    ]
    return {str(node.target) for graph in graphs for node in graph.nodes}


@pytest.mark.versions
@pytest.mark.parametrize("function", [add, attend, pool_products, look_up, branch])
def test_an_optimized_program_is_saved_and_computes_the_same(tmp_path, function):
    model, program = export(function)
    torch.export.save(segops.torch.optimize(program), tmp_path / "x.pt2")
    loaded = torch.export.load(tmp_path / "x.pt2")
    assert {x for x in list_ops(loaded) if "segops" in x} == {"segops.call.default"}
    assert not any("index_add" in x or "scatter" in x or "index_put" in x for x in list_ops(loaded))
    assert not any("segops" in x for x in list_ops(program))
    module, given = loaded.module(), draw(40, 300)
    torch.testing.assert_close(module(*given), model(*given), rtol=1e-4, atol=1e-4)
    assert module.calls == 1


@pytest.mark.versions
@pytest.mark.parametrize("which", [1, 2])
@pytest.mark.parametrize("bad", [-1, 40])
def test_a_bad_id_stays_an_error(which, bad):
    given = draw(40, 300)
    given[which][7] = bad
    with pytest.raises(ValueError, match=str(bad)):
        segops.torch.optimize(export(add)[1]).module()(*given)


@pytest.mark.versions
def test_a_package_holds_calls_and_updates_that_have_no_number(tmp_path):
    total = segops.jit(lambda x, ids: x[ids].sum())

    class Direct(nn.Module):
        def forward(self, x, ids):
            lowered = segops.scatter_min(x + 1, ids, segops.gather(x, ids))
            return lowered, total(x, ids)

    given = torch.arange(8.0).view(4, 2), torch.tensor([3, 0, 3])
    program, path = torch.export.export(Direct(), given), str(tmp_path / "direct.pt2")
    torch._inductor.aoti_compile_and_package(program, package_path=path)
    lowered, found = torch._inductor.aoti_load_package(path)(*given)
    assert (lowered.tolist(), found.item()) == ([[0, 1], [3, 4], [5, 6], [6, 7]], 27)


def test_only_a_program_is_optimized():
    with pytest.raises(TypeError, match=r"torch\.export\.export returns, but is Linear"):
        segops.torch.optimize(nn.Linear(1, 1))


@pytest.mark.versions
def test_the_declarations_are_those_of_pytorchs_headers(root):
    compiler = shutil.which("clang++-22") or "c++"
    flags = ["-std=c++20", "-fsyntax-only", "-isystem", Path(torch.__file__).with_name("include")]
    command = [compiler, *flags, "-I", root / "python/torch", "-x", "c++", "-"]
    done = subprocess.run(command, input=COMPARISON, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.versions
def test_the_library_runs_stored_programs_without_the_package(root, python):
    """The export has a jitted maximum, a mean by `Segments`, whose size depends on data, and a
    scatter. The package is that of examples/serving, by PyTorch 2.10 for any x86-64, which asks
    for an executable stack."""
    stored = root / "test/Compatibility"
    printed = python(
        f"""
        import sys, torch
        class Sum(torch.nn.Module):
            def forward(self, x):
                return segops.unsorted_segment_sum(x, torch.zeros(5, dtype=torch.int64), 1)
        torch.ops.load_library({LIBRARY!r})
        layer = torch.export.load({str(stored / "v1/export.pt2")!r}).module()
        x = torch.tensor([[1.0, 3.0, 5.0], [6.0, 4.0, 2.0]]).T
        rows, ids = torch.tensor([0, -1, 1, 1]), torch.tensor([2, 2, 0, 2])
        print([each.int().tolist() for each in layer(x, rows, ids)])
        try:
            layer(x, rows + 9, ids)
        except RuntimeError as error:
            print("9" in str(error) and "segops: " in str(error))
        network = torch._inductor.aoti_load_package({str(stored / "v2/network.pt2")!r})
        x, edges = torch.arange(80.0).view(5, 16).sin(), torch.arange(14).view(2, 7) % 5
        print(f"{{network(x, edges).sum():.2f}}", "segops" in sys.modules)
        import segops.torch
        print(torch.export.export(Sum(), (x,)).module()(torch.ones(5, 16)).sum().item())
    """,
        GLIBC_TUNABLES="glibc.rtld.execstack=2",
    )
    peaks, means = [[6, 12], [0, 0], [10, 18]], [[1, 6], [0, 0], [5, 2]]
    expected = [peaks, means, [[1, 1], [0, 0], [3, 3]], [2, 0, 1, 3]]
    assert printed.splitlines() == [str(expected), "True", "6.31 False", "80.0"]


@pytest.mark.versions
def test_the_library_refuses_a_call_that_does_not_fit_its_source(python):
    source = segops.jit(lambda x: x + x).mlir(torch.ones(2))
    printed = python(f"""
        import torch
        torch.ops.load_library({LIBRARY!r})
        good, x = {source!r}, torch.ones(2)
        print(torch.ops.segops.call.default._schema, torch.ops.segops.update.default._schema)
        for given in [
            ("nonsense", [x], [], [12], [1], [2]),
            ("", [x], [], [12], [1], [2]),
            (good, [x, None], [], [12], [1], [2]),
            (good, [x.double()], [], [12], [1], [2]),
            (good, [x.to(torch.float8_e5m2)], [], [12], [1], [2]),
            (good, [x], [], [], [], []),
            (good, [x], [], [16], [1], [2]),
            (good, [x], [], [12], [2], [2]),
            (good, [x], [], [12], [1], [3]),
        ]:
            try:
                torch.ops.segops.call(*given)
            except RuntimeError as error:
                print("segops: " in str(error))
    """)
    schemas = f"{torch.ops.segops.call.default._schema} {torch.ops.segops.update.default._schema}"
    assert printed.splitlines() == [schemas, *["True"] * 9]


def test_the_library_may_come_after_the_package(capfd):
    torch.ops.load_library(LIBRARY)
    assert "segops" not in capfd.readouterr().err
    model, program = export(add)
    given = draw(9, 30)
    torch.testing.assert_close(segops.torch.optimize(program).module()(*given), model(*given))


def test_the_example_is_served_from_cpp(root, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command, variables = ["sh", root / "examples/serving/build.sh"], os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    plain, served = map(float, done.stdout.split())
    assert served == pytest.approx(plain, abs=2e-3)


def test_a_jitted_function_becomes_a_library_that_needs_no_pytorch(runner, tmp_path):
    weights = torch.randn(16)

    @segops.jit
    def layer(x, sources, targets):
        return torch.zeros_like(x).index_add(0, targets, x[sources] * weights)

    given = draw(9, 30)
    text = layer.mlir(*given)
    torch.testing.assert_close(segops.compile(text).main(*given, weights), layer(*given))
    command = [runner.with_name("segops-compile"), "-", "-o", tmp_path / "liblayer.so"]
    subprocess.run(command, input=text, text=True, check=True)
    assert "torch" not in subprocess.check_output(
        ["objdump", "-p", "liblayer.so"], cwd=tmp_path, text=True
    )
