"""Rebuilds every shipped model and every accuracy table."""
