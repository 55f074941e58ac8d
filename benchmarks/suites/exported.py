"""Times graph networks that AOTInductor has packaged, with `segops.torch.optimize` and without."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.export import ExportedProgram

import segops.torch
from cases import models
from reporting.report import Figures, Suite, one_table
from timing.turns import time_in_turns

ROWS = ["gcn", "sage-mean", "sage-max", "gat"]


def package(program: ExportedProgram, inputs: Sequence[Tensor]) -> Callable[[], Tensor]:
    with tempfile.TemporaryDirectory() as folder:
        path = torch._inductor.aoti_compile_and_package(program, package_path=f"{folder}/x.pt2")  # noqa: TID251
        return partial(torch._inductor.aoti_load_package(path), *inputs)  # noqa: TID251


@torch.no_grad()
def measure(name: str) -> Figures:
    torch.manual_seed(0)
    model = models.MODELS[name](1)
    program = torch.export.export(model.module.eval(), tuple(model.inputs))
    ways: dict[str, Callable[[], Tensor]] = {
        "segops": package(segops.torch.optimize(program), model.inputs),
        "AOTInductor": package(program, model.inputs),
        "eager": partial(model.module, *model.inputs),
    }
    torch.testing.assert_close(ways["segops"](), ways["eager"](), rtol=1e-3, atol=1e-3)
    times = time_in_turns(ways)
    return times | {"speed-up": times["AOTInductor"] / times["segops"]}


SUITE = Suite(
    ROWS,
    partial(map, measure),
    one_table("model", ["segops", "AOTInductor", "eager"], ["speed-up"]),
)
