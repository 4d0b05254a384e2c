"""A seeded simulator of two-channel dialogues: script -> voices -> dry tracks -> recording."""

RATE = 16_000
