"""Prints the tables of docs/speed.md. Run it on a quiet machine."""

import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np
import soundfile

import annotate
import chmm
import cqt_f0
from benchmarks import peers
from benchmarks.material import paper_sized_hmm, write_dialogue
from benchmarks.timing import best_time, command_usage, report

FRAMES = 60_000  # ten minutes
_PEER_CLIP_SECONDS = 10


def time_kernels(source: Path, folder: Path) -> float:
    """Returns the peers' time for the steps of annotating an hour of stereo."""
    hmm = paper_sized_hmm()
    coupled = chmm.CoupledHMM(hmm, np.kron(hmm.transitions, hmm.transitions))
    features = coupled.sample(FRAMES, seed=0).frames
    x, sequences = features.a, np.split(features.a, 60)
    samples = soundfile.read(write_dialogue(source, folder / "ten.wav", 600), dtype="float32")[0].sum(axis=1)
    peer = peers.hmmlearn_model(hmm)

    training = {
        "hmmlearn": best_time(lambda: peers.hmmlearn_model(hmm).fit(x, [len(part) for part in sequences])),
        "pomegranate": best_time(peers.pomegranate_baum_welch(hmm, sequences)),
    }
    report("Baum-Welch iteration", best_time(lambda: hmm.fit(sequences, 1)), training)
    decoding = {"hmmlearn": best_time(lambda: peer.predict(x)), "dynamax": best_time(peers.dynamax_viterbi(hmm, x))}
    report("Emissions and Viterbi, one chain", best_time(lambda: hmm.decode(x)), decoding)
    joint = best_time(peers.hmmlearn_coupled_viterbi(coupled, features))
    report(
        "Emissions and coupled Viterbi, 324 states",
        best_time(lambda: coupled.decode(features)),
        {"hmmlearn's kernel": joint},
    )
    bank, cepstra = best_time(peers.librosa_constant_q(samples)), best_time(peers.librosa_mfcc(samples))
    report("Constant-Q, one channel", best_time(lambda: cqt_f0.constant_q(samples, 16_000)), {"librosa": bank})
    report("MFCC, one channel", best_time(lambda: cqt_f0.mfcc(samples, 16_000)), {"librosa": cepstra})
    emissions = best_time(lambda: peer._compute_log_likelihood(x))
    return 6 * (2 * (bank + cepstra + emissions) + joint)


def time_annotation(
    source: Path, folder: Path, peer_hours: dict[str, tuple[str, float]], lengths: tuple[int, ...]
) -> None:
    for seconds in lengths:
        audio = write_dialogue(source, folder / "dialogue.wav", seconds)
        for model, (peer, hour) in peer_hours.items():
            arguments = "annotate", audio, "--out", folder / "x.TextGrid", "--model", model, "--overwrite"
            usage = command_usage(*arguments, repeats=3 if seconds <= 3600 else 1)
            against = {peer: hour * seconds / 3600}
            report(f"`chmm annotate`, {model}, {seconds} s", usage.seconds, against, f", {usage.megabytes:.0f} MB")
            if seconds < 3600:
                call = partial(annotate.Detector.load(model).annotate, audio)
                report(f"`Detector.annotate`, {model}, {seconds} s", best_time(call), against)


@click.command()
@click.option("--audio", type=click.Path(path_type=Path), default="examples/session.wav", help="A stereo dialogue.")
@click.option("--seconds", type=int, multiple=True, default=(10, 600, 3600), help="The lengths to repeat it to.")
def main(audio: Path, seconds: tuple[int, ...]) -> None:
    print("| Job | chmm | Peers, and how many times faster chmm is |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        chained = time_kernels(audio, Path(name))
        forward = best_time(peers.wav2vec2_bert_forward(_PEER_CLIP_SECONDS)) * 2 * 3600 / _PEER_CLIP_SECONDS
        peer_hours = {"classic": ("librosa and hmmlearn", chained), "default": ("wav2vec2-BERT", forward)}
        time_annotation(audio, Path(name), peer_hours, seconds)


if __name__ == "__main__":
    main()
