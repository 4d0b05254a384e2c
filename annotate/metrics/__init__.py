"""Scores detected labels against a reference."""
