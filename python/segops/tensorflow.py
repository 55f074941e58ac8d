"""Importing this registers the ops that a SavedModel of segops' calls holds, with gradients."""

from segops._frameworks.tensorflow.op import library_path

__all__ = ["library_path"]
