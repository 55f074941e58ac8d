"""The back end of `torch.compile`.

It rewrites the joint forward and backward graph, before PyTorch chooses what to save. A *sink* is a
reduction. Its *region* is the gathers, views and pointwise *steps* that lead to it, and becomes one
function. A step that several sinks need is in each of their regions, so that it is never stored.
"""

from segops._frameworks import versions

versions.require("torch", 'torch.compile with backend="segops"')
