"""TensorFlow: its arrays, calls in its graphs, and compiling its functions."""
