"""The same jobs in other libraries, each set up as fast as we know how. A function returns its jobs, ready to time."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import hmmlearn.base
import hmmlearn.hmm
import librosa
import numpy as np

import chmm

Job = Callable[[], Any]
Jobs = dict[str, Job]


def hmmlearn_model(model: chmm.GMMHMM) -> Any:
    states, components = model.weights.shape
    options = {"covariance_type": "diag", "init_params": "", "n_iter": 1, "implementation": "scaling"}
    if components == 1:
        peer = hmmlearn.hmm.GaussianHMM(states, **options)
        peer.means_, peer.covars_ = model.means[:, 0].copy(), model.variances[:, 0].copy()
    else:
        peer = hmmlearn.hmm.GMMHMM(states, components, **options)
        peer.weights_, peer.means_, peer.covars_ = model.weights.copy(), model.means.copy(), model.variances.copy()
    peer.startprob_, peer.transmat_, peer.n_features = (
        model.start.copy(),
        model.transitions.copy(),
        model.means.shape[2],
    )
    peer._init = lambda *_: None  # it would run k-means although every parameter is given
    return peer


def hmmlearn_jobs(model: chmm.GMMHMM, batch: np.ndarray) -> Jobs:
    """`batch` is (sequences, frames, D)."""
    peer, data = hmmlearn_model(model), (np.concatenate(batch), [batch.shape[1]] * len(batch))
    return {
        "decode": partial(peer.predict, *data),
        "posteriors": partial(peer.predict_proba, *data),
        "fit": lambda: hmmlearn_model(model).fit(*data),
    }


def hmmlearn_coupled_viterbi(model: chmm.CoupledHMM, features: chmm.Dyad) -> Job:
    """Its dense kernel alone, on a joint table made beforehand."""
    a, b = features.map(model.a.emissions.log_likelihoods)
    table = (a[:, :, None].astype(float) + b[:, None]).reshape(len(a), -1)
    return lambda: hmmlearn.base._hmmc.viterbi(model.chain.start.copy(), model.joint_transitions.copy(), table)


def hmmlearn_coupled_fit(model: chmm.CoupledHMM, features: chmm.Dyad) -> Job:
    """One iteration on the product chain: a state for each pair of states, over both chains' features together."""
    a, b = model.a, model.b
    assert isinstance(a, chmm.GMMHMM) and isinstance(b, chmm.GMMHMM)
    own, other = np.divmod(np.arange(model.chain.states), b.chain.states)
    means, variances = (np.dstack([getattr(a, name)[own], getattr(b, name)[other]]) for name in ("means", "variances"))
    product = chmm.GMMHMM(model.chain.start, model.joint_transitions, a.weights[own], means, variances)
    return lambda: hmmlearn_model(product).fit(np.hstack(list(features)))


def pomegranate_jobs(model: chmm.GMMHMM, batch: np.ndarray) -> Jobs:
    import torch
    from pomegranate.distributions import Normal
    from pomegranate.gmm import GeneralMixtureModel
    from pomegranate.hmm import DenseHMM

    tensor = partial(torch.tensor, dtype=torch.float32)

    def state(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Any:
        parts = [Normal(tensor(m), tensor(v), "diag", min_cov=1e-3) for m, v in zip(means, variances, strict=True)]
        return GeneralMixtureModel(parts, priors=tensor(weights), check_data=False) if parts[1:] else parts[0]

    states = list(map(state, model.weights, model.means, model.variances, strict=True))
    peer = DenseHMM(states, edges=tensor(model.transitions), starts=tensor(model.start), check_data=False)
    frames = tensor(batch)
    # Its E step stands for the iteration, since its M step can fail on a component without frames.
    return {
        "decode": partial(peer.viterbi, frames),
        "posteriors": partial(peer.predict_proba, frames),
        "fit": partial(peer.summarize, frames),
    }


def dynamax_jobs(model: chmm.GMMHMM, batch: np.ndarray) -> Jobs:
    """Compiled, and mapped over the sequences. Its E step stands for the iteration."""
    import jax
    from dynamax.hidden_markov_model import DiagonalGaussianMixtureHMM

    peer = DiagonalGaussianMixtureHMM(*model.means.shape)
    given = (model.start, model.transitions, model.weights, model.means, np.sqrt(model.variances))
    names = ("initial_probs", "transition_matrix", "emission_weights", "emission_means", "emission_scale_diags")
    parameters, _ = peer.initialize(**dict(zip(names, map(jax.numpy.asarray, given), strict=True)))
    frames = jax.numpy.asarray(batch)

    def job(function: Callable[..., Any]) -> Job:
        compiled = jax.jit(jax.vmap(function, (None, 0)))
        return lambda: jax.block_until_ready(compiled(parameters, frames))

    return {
        "decode": job(peer.most_likely_states),
        "posteriors": job(lambda *arguments: peer.smoother(*arguments).smoothed_probs),
        "fit": job(peer.e_step),
    }


HMM_PEERS = {"hmmlearn": hmmlearn_jobs, "pomegranate": pomegranate_jobs, "dynamax": dynamax_jobs}


@cache
def _nnaudio() -> dict[str, Any]:
    from nnAudio import features

    bank = {"sr": 16_000, "hop_length": 160, "fmin": 60, "n_bins": 81, "filter_scale": 0.97, "verbose": False}
    with warnings.catch_warnings(action="ignore"):
        cepstra = features.MFCC(16_000, n_mfcc=13, n_fft=400, hop_length=160, n_mels=26, verbose=False)
        return {"constant-Q": features.CQT(**bank), "MFCC": cepstra}


def feature_jobs(samples: np.ndarray) -> dict[str, Jobs]:
    import torch

    options: dict[str, Any] = {"y": samples, "sr": 16_000, "hop_length": 160}
    with_librosa = {
        "constant-Q": partial(librosa.cqt, fmin=60, n_bins=81, filter_scale=0.97, **options),
        "MFCC": partial(librosa.feature.mfcc, n_mfcc=13, n_fft=400, n_mels=26, **options),
    }

    def in_minutes(layer: Any) -> list[Any]:  # an hour at once would not fit in memory
        with torch.inference_mode():
            return [layer(part) for part in torch.from_numpy(samples).split(60 * 16_000)]

    return {
        name: {"librosa": job, "nnAudio": partial(in_minutes, _nnaudio()[name])} for name, job in with_librosa.items()
    }


def wav2vec2_bert_forward(seconds: int) -> Job:
    """The 580M-parameter encoder of the best filled-pause model, with random weights, on one channel."""
    import torch
    from transformers import Wav2Vec2BertConfig, Wav2Vec2BertModel

    model, inputs = Wav2Vec2BertModel(Wav2Vec2BertConfig()).eval(), torch.randn(1, 50 * seconds, 160)
    return torch.inference_mode()(lambda: model(inputs))
