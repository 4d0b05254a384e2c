"""A local page on which a person checks tokens, one key press each."""
