"""Builds the model that tells voices apart in a mix."""
