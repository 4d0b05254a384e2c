"""Prints the tokens in session.wav, a short exchange between two synthetic voices."""

from pathlib import Path

import annotate

annotation = annotate.Detector.load("default").annotate(Path(__file__).with_name("session.wav"))
for speaker in annotation.tiers:
    for token in annotation.tokens(speaker):
        print(f"{speaker} {token.start:6.2f} {token.end:6.2f} {token.label:9} {token.confidence:.2f}")
