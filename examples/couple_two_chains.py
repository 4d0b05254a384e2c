"""Fits a coupled HMM to two noisy signals that tend to take turns, and shows what the coupling gains."""

import numpy as np

import chmm

hmm = chmm.GMMHMM([0.5, 0.5], [[0.98, 0.02], [0.02, 0.98]], [[1], [1]], [[[0.0]], [[0.6]]], [[[1]], [[1]]])
independent = np.kron(hmm.transitions, hmm.transitions)
# Joint states: neither speaks, only B, only A, both.
taking_turns = [[0.8, 0.1, 0.1, 0], [0.01, 0.98, 0, 0.01], [0.01, 0, 0.98, 0.01], [0, 0.1, 0.1, 0.8]]
world = chmm.CoupledHMM(hmm, taking_turns)
training, (features, states) = world.sample(20_000, seed=0).frames, world.sample(20_000, seed=1)

fitted = chmm.CoupledHMM(hmm, independent).fit([training], iterations=20)
print(f"alone:   {np.mean(hmm.decode(features.a) == states.a):.1%} of A's frames right")
print(f"coupled: {np.mean(fitted.decode(features).a == states.a):.1%}")
