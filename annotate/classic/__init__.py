"""Neiberg and Gustafson's detector: Gaussian mixtures on F0 cepstra and MFCCs."""
