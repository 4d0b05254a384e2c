"""Times each feature beside its peers, in one run: `python -m benchmarks`."""
