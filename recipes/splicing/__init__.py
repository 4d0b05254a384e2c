"""Dialogues in real voices: real and reshaped tokens, spliced into real speech with the timing of real meetings."""
