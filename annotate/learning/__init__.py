"""Trains detectors on labelled corpora, checks the corpora, and cross-validates."""
