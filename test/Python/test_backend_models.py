"""The benchmark's models, small and in float64: the back end must give eager mode's gradients."""

import re

import pytest
import torch

from backend_support import compile_without_inductor
from models import MODELS, OTHER_MODELS, train


@pytest.mark.parametrize("name", MODELS | OTHER_MODELS)
def test_a_training_step(name, capfd):
    torch.compiler.reset()
    torch.manual_seed(0)
    model = (MODELS | OTHER_MODELS)[name](0.002)
    module = model.module.double()
    inputs = [x.double() if x.is_floating_point() else x for x in model.inputs]
    expected = train(module, inputs)
    torch.testing.assert_close(train(compile_without_inductor(module), inputs), expected)
    report = capfd.readouterr().err
    assert "segops: took" in report
    assert not re.search("left (scatter|index_put|_embedding_bag)", report)
