"""How each library spells what can be traced: a table of functions by name. None is imported.

A method is the function of its name. The keywords are NumPy's, and `calls.py` has their synonyms.
"""
