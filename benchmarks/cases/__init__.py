"""What is timed: the operands of single ops, and whole models."""
