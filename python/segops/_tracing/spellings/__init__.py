"""How NumPy and PyTorch spell what can be traced: a table of functions by name for each.

A method is the function of its name. The keywords are NumPy's, and `calls.py` has their synonyms.
"""
