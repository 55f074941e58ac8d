"""The figures as tables and charts, and their places in the docs."""
