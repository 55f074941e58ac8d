"""What torch-mlir and IREE write, imported and run."""

import re
import subprocess
import sys

import numpy as np
import pytest
import torch

import segops
import torch_mlir_models as models


def import_only(runner, text, flag="--segops-import-stablehlo"):
    command = [runner.with_name("segops-opt"), flag]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def test_graph_networks(runner, tmp_path):
    """torch-mlir has an MLIR of its own, so it gets a process of its own."""
    subprocess.run([sys.executable, models.__file__], cwd=tmp_path, check=True)
    for number, (name, _, is_dynamic) in enumerate(models.EXPORTS):
        text = (tmp_path / f"{number}.mlir").read_text()
        assert "dense_resource" in text
        network, main = models.Network(name), segops.compile(text).main
        x, sources, targets = models.draw(77 if is_dynamic else 40)
        with torch.no_grad():
            expected = network(x, sources, targets)
        found = main(x.numpy(), sources.numpy(), targets.numpy())
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5, err_msg=name)
        if name in models.BY_ROWS:
            # As a host would, which lowers the rest itself.
            imported = import_only(runner, text, "--segops-import-stablehlo=keep-others")
            tuned = re.findall(
                r"segops\.(?:scatter|unsorted).* -> (\S+)$|segops\.scatter.* : (\S+),",
                imported,
                re.M,
            )
            assert tuned and all(re.match(r"tensor<\w+x(16|2x8)xf32", "".join(x)) for x in tuned), (
                name
            )
            assert "arith.remsi" not in imported or "tm_tensor" not in text, name
        if name in models.BY_ROWS and "tm_tensor" in text:
            with pytest.raises(ValueError, match="10"):
                main(x.numpy(), sources.numpy(), np.full(len(targets), 10))


IREE = """
    func.func @main(%updates: UPDATES, %ids: IDS, %table: tensor<4x5x3xf32>) -> tensor<4x5x3xf32> {
      %0 = iree_linalg_ext.scatter dimension_map = MAP unique_indices(false)
          ins(%updates, %ids : UPDATES, IDS) outs(%table : tensor<4x5x3xf32>) {
      ^bb0(%update: f32, %old: f32):
        %1 = arith.COMBINE %old, %update : f32
        iree_linalg_ext.yield %1 : f32
      } -> tensor<4x5x3xf32>
      return %0 : tensor<4x5x3xf32>
    }"""


@pytest.mark.parametrize(
    ("ids", "dims", "combine"),
    [((6,), [0], "addf"), ((6, 1), [0], "subf"), ((2, 3, 2), [1, 0], "addf")],
)
def test_the_scatter_of_iree(rng, ids, dims, combine):
    """IREE's own tool must accept each, and prints it in both forms."""
    batch = ids if len(ids) == 1 else ids[:-1]
    table, indices = rng.random((4, 5, 3), "f4"), rng.integers(0, 4, ids, "i4")
    updates = rng.random(batch + table.shape[len(dims) :], "f4")
    text = IREE.replace("MAP", str(dims)).replace("COMBINE", combine)
    for name, array, element in ("UPDATES", updates, "f32"), ("IDS", indices, "i32"):
        text = text.replace(name, f"tensor<{'x'.join(map(str, array.shape))}x{element}>")
    expected, columns = table.copy(), indices.reshape(*batch, -1)
    where = tuple(columns[..., dims.index(dim)] for dim in range(len(dims)))
    (np.add if combine == "addf" else np.subtract).at(expected, where, updates)
    for flags in [], ["--mlir-print-op-generic"]:
        command = [sys.executable, "-m", "iree.compiler.tools.scripts.iree_opt", *flags]
        printed = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
        before = table.copy()
        found = segops.compile(printed.stdout).main(updates, indices, table)
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)
        assert (table == before).all()
