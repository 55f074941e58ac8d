"""The public functions, and where each call goes."""
