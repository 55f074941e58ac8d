"""The benchmark's models, small and in float64: the back end must give eager mode's gradients."""

import re
from functools import partial

import pytest
import torch

from backend_support import compile_without_inductor
from cases.dense_models import DENSE_MODELS
from cases.models import MODELS, OTHER_MODELS, SPARSE_MODELS, train

ALL = MODELS | OTHER_MODELS | DENSE_MODELS | SPARSE_MODELS


@pytest.mark.parametrize("name", ALL)
def test_a_training_step(name, capfd):
    torch.compiler.reset()
    torch.manual_seed(0)
    model = ALL[name](0.002)
    module = model.module.double()
    inputs = [x.double() if x.is_floating_point() else x for x in model.inputs]
    expected, found = (
        [each.to_dense() for each in train(way, inputs)]
        for way in (module, compile_without_inductor(module))
    )
    torch.testing.assert_close(found, expected)
    report = capfd.readouterr().err
    assert "segops: took" in report
    # The one-hot rows of R-GCN have an index for each element.
    assert name == "rgcn" or not re.search("left (scatter|index_put|_embedding_bag)", report)


@pytest.mark.versions
def test_a_graph_network_trains_under_inductor(capfd):
    def fit(compile):
        torch.manual_seed(0)
        module, inputs, _ = MODELS["gat"](0.002)
        optimizer, model = torch.optim.SGD(module.parameters(), lr=0.5), compile(module)
        steps = []
        for _ in range(3):
            steps.append([each.clone() for each in train(model, inputs)])
            optimizer.step()
        return steps

    torch.compiler.reset()
    found = fit(partial(torch.compile, backend="segops", options={"explain": True}))
    torch.testing.assert_close(found, fit(lambda module: module), rtol=1e-3, atol=1e-5)
    assert found[-1][0] < found[0][0]
    assert "segops: took" in capfd.readouterr().err
