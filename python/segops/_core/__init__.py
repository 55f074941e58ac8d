"""Types, what a framework must provide, MLIR text, and compiled functions. It knows no op."""
