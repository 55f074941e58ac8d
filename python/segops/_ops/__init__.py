"""One record for each op. Eager calls, tracing and each framework work from these alone."""
