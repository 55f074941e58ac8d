"""Types, arrays of each library, MLIR text, and compiled functions. It knows no op."""
