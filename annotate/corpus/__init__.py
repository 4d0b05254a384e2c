"""Finds the recordings and label files of a corpus, pairs them, and reads who speaks in each."""
