"""Writes test audio through FFmpeg's encoders."""

from fractions import Fraction

import av
import numpy as np
import soxr


def encode(path, samples, codec, rate=48_000, options=None, video=False, delay=0, split=False, gap=(0, 0), layout=None):
    """`gap` is a stretch whose packets are lost. `split` gives each channel a stream of its own."""
    samples = soxr.resample(samples, 16_000, rate).T
    with av.open(str(path), "w", options=options or {}) as container:
        picture = container.add_stream("mpeg4", 5, width=16, height=16) if video else None
        parts = np.split(samples, len(samples)) if split else [samples]
        layout = layout or ("mono" if len(parts[0]) == 1 else "stereo")
        streams = [container.add_stream(codec, rate, layout=layout, bit_rate=32_000 * len(part)) for part in parts]
        if video:
            container.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")) + picture.encode())
        packets = []
        for stream, part in zip(streams, parts, strict=True):
            for first in range(0, part.shape[1], 4096):
                frame = av.AudioFrame.from_ndarray(part[:, first : first + 4096].copy(), "fltp", layout)
                frame.rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(delay * rate) + first
                packets += stream.encode(frame)
            packets += stream.encode()
        container.mux([packet for packet in packets if not gap[0] < packet.pts * packet.time_base < gap[1]])
