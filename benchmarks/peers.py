"""The same jobs in other libraries. Each function prepares a job and returns it, ready to time."""

from collections.abc import Callable
from typing import Any

import hmmlearn.base
import hmmlearn.hmm
import librosa
import numpy as np

import chmm

Job = Callable[[], Any]


def hmmlearn_model(model: chmm.GMMHMM) -> hmmlearn.hmm.GMMHMM:
    peer = hmmlearn.hmm.GMMHMM(*model.weights.shape, covariance_type="diag", init_params="", n_iter=1)
    peer.startprob_, peer.transmat_, peer.weights_ = model.start.copy(), model.transitions.copy(), model.weights.copy()
    peer.means_, peer.covars_ = model.means.copy(), model.variances.copy()
    peer._init = lambda *_: None  # it would run k-means although every parameter is given
    return peer


def hmmlearn_coupled_viterbi(model: chmm.CoupledHMM, features: chmm.Dyad) -> Job:
    """Its dense kernel alone, on a joint table made beforehand."""
    a, b = features.map(model.hmm.emissions.log_likelihoods)
    table = (a[:, :, None].astype(float) + b[:, None]).reshape(len(a), -1)
    return lambda: hmmlearn.base._hmmc.viterbi(model.chain.start.copy(), model.joint_transitions.copy(), table)


def pomegranate_baum_welch(model: chmm.GMMHMM, sequences: list[np.ndarray]) -> Job:
    import torch
    from pomegranate.distributions import Normal
    from pomegranate.gmm import GeneralMixtureModel
    from pomegranate.hmm import DenseHMM

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32)

    states = [
        GeneralMixtureModel(
            [Normal(tensor(m), tensor(v), covariance_type="diag") for m, v in zip(means, variances, strict=True)],
            priors=tensor(weights),
        )
        for weights, means, variances in zip(model.weights, model.means, model.variances, strict=True)
    ]
    peer = DenseHMM(states, edges=tensor(model.transitions), starts=tensor(model.start), max_iter=1)
    batch = tensor(np.stack(sequences))
    return lambda: peer.fit(batch)


def dynamax_viterbi(model: chmm.GMMHMM, x: np.ndarray) -> Job:
    import jax
    from dynamax.hidden_markov_model import DiagonalGaussianMixtureHMM

    peer = DiagonalGaussianMixtureHMM(*model.means.shape)
    given = (model.start, model.transitions, model.weights, model.means, np.sqrt(model.variances))
    names = ("initial_probs", "transition_matrix", "emission_weights", "emission_means", "emission_scale_diags")
    parameters, _ = peer.initialize(**dict(zip(names, map(jax.numpy.asarray, given), strict=True)))
    decode, frames = jax.jit(peer.most_likely_states), jax.numpy.asarray(x)
    return lambda: decode(parameters, frames).block_until_ready()


def librosa_constant_q(samples: np.ndarray) -> Job:
    return lambda: librosa.cqt(samples, sr=16_000, hop_length=160, fmin=60, n_bins=81, filter_scale=0.97)


def librosa_mfcc(samples: np.ndarray) -> Job:
    return lambda: librosa.feature.mfcc(y=samples, sr=16_000, n_mfcc=13, n_fft=400, hop_length=160, n_mels=26)


def wav2vec2_bert_forward(seconds: int) -> Job:
    """The 580M-parameter encoder of the best filled-pause model, with random weights, on one channel."""
    import torch
    from transformers import Wav2Vec2BertConfig, Wav2Vec2BertModel

    model, inputs = Wav2Vec2BertModel(Wav2Vec2BertConfig()).eval(), torch.randn(1, 50 * seconds, 160)
    return torch.inference_mode()(lambda: model(inputs))
