"""JAX: its arrays, its types, and calls under its transformations."""
