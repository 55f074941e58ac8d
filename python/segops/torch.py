"""Importing this registers the ops that a program saved by `torch.export` holds."""

import segops._frameworks.torch.framework  # noqa: F401
