"""Fine-tunes a pretrained speech encoder into the network of the `default` model."""
