"""Finds who leads in a pair of streams: a teacher's loudness and pitch, and codes for where a pupil looks."""

import numpy as np

import chmm

# Made-up data. The teacher starts and stops talking at will, and the pupil soon follows by looking up or down.
rng = np.random.default_rng(0)
talking = np.cumsum(rng.random(20_000) < 0.02) % 2
attending = np.zeros_like(talking)
for frame in range(1, len(talking)):
    attending[frame] = talking[frame - 1] if rng.random() < 0.2 else attending[frame - 1]
voice = rng.normal(np.outer(talking, [2, 1]))
voice[rng.random(len(voice)) < 0.1, 1] = np.nan  # the pitch tracker fails now and then
gaze = np.where(rng.random(len(talking)) < 0.8, attending, rng.integers(3, size=len(talking)))
lessons = [chmm.Dyad(voice, gaze, rate=10)]

separate = chmm.CoupledHMM.from_data(lessons, states=2)
coupled = separate.fit(lessons, 100, emissions=True, tolerance=1e-6)
teacher, pupil = coupled.influence()
print(f"Converged in {len(coupled.trace)} steps.")
print(f"Coupling lowers the BIC by {separate.a.bic([voice]) + separate.b.bic([gaze]) - coupled.bic(lessons):.0f}.")
print(
    f"The teacher tells {teacher:.3f} bits about the pupil's next state, and the pupil {pupil:.3f} about the teacher's."
)
