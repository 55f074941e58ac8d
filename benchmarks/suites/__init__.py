"""Each module times one suite of `run.py`."""
