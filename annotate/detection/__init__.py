"""Finds tokens in a recording: the scorers, the decoder that they share, confidences and batches."""
