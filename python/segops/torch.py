"""For programs of `torch.export`. Importing this registers the ops that they hold."""

from pathlib import Path

from torch.export import ExportedProgram

import segops._frameworks.torch.framework  # noqa: F401
from segops import _native

__all__ = ["library_path", "optimize"]


def library_path() -> str:
    """The library that registers the ops for the CPU, for `torch.ops.load_library` or a server.

    It needs no Python, but `libsegops.so.1` must lie beside it.
    """
    return str(Path(_native.__file__).with_name("libsegops_torch.so"))


def optimize(program: ExportedProgram) -> ExportedProgram:
    """A copy of `program` in which segops runs what the back end of `torch.compile` would take."""
    # The back end imports Inductor, which takes seconds, and needs a newer PyTorch.
    from segops._frameworks.torch.backend import exports

    return exports.optimize(program)
