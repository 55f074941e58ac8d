"""Tracing a Python function into MLIR. Nothing here imports a framework."""
