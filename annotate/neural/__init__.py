"""The neural detector: a fine-tuned speech encoder that scores frames for the same decoder."""
