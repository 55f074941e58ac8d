"""One module for each framework. None is imported before its framework is."""
