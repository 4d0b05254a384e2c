"""Feeds session.wav to the turn-taking model 20 ms at a time, as a dialogue system would feed its microphones."""

from pathlib import Path

import soundfile

from annotate.turns import TurnModel

with soundfile.SoundFile(Path(__file__).with_name("session.wav")) as audio:
    stream = TurnModel.load().stream(audio.samplerate)
    for chunk in audio.blocks(audio.samplerate // 50):
        for pause in stream.push(chunk).pauses:
            print(f"{pause.decided:5.2f} s: {pause.speaker} has paused; {pause.decision} (hold {pause.hold:.2f})")
