"""What the default network is taught: its targets, its loss and its model-made labels."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from annotate import Annotation, Span
from recipes.neural import pseudo_labels
from recipes.neural.loss import loss_of
from recipes.neural.targets import ONSET_COLUMN, OUTPUTS, allowed, targets_of
from recipes.simulator.forms import form_of
from recipes.simulator.script import Word


@pytest.mark.parametrize(
    ("label", "form", "chance", "weight"),
    [
        ("speech", "", 1 / 4, 1),
        ("filler", "", 1 / 4, 2),
        ("filler", "um", 1 / 8, 2),
        ("feedback", "okay", 1 / 16, 2),
        ("?", "", 1, 1),
    ],
)
def test_the_loss_is_that_of_the_allowed_classes(label, form, chance, weight):
    logits = torch.zeros(1, 10, OUTPUTS)
    logits[..., ONSET_COLUMN] = -50
    targets = torch.full((1, 20), allowed(label, form), dtype=torch.uint8)
    assert loss_of(logits, targets).item() == pytest.approx(-weight * np.log(chance), abs=1e-5)


def test_an_onset_is_taught_only_where_the_start_is_known():
    spans = [Span(0.1, 0.3, "filler"), Span(0.34, 0.5, "filler"), Span(0.6, 0.7, "?"), Span(0.7, 0.9, "filler")]
    logits = torch.zeros(1, 50, OUTPUTS, requires_grad=True)
    loss_of(logits, torch.from_numpy(targets_of(spans, 100))[None]).backward()
    pull = -logits.grad[0, :, ONSET_COLUMN]
    assert pull[17] > 2 * pull[5] > 0
    assert pull[10] < 0
    assert pull[2] == pull[35] == 0


@pytest.mark.parametrize(
    ("label", "phonemes", "form"),
    [
        *[("filler", *pair) for pair in {"ˈʌ": "uh", "ˈɛm": "um", "um": "um", "": ""}.items()],
        *[("feedback", text, "mm-hm") for text in ("mhˈm", "ʌhˈʌ", "axˈa", "jahˈa")],
        *[("feedback", text, "yeah") for text in ("jˈɛs", "sˈi", "wˈɛ")],
        *[("feedback", text, "okay") for text in ("oʊkˈeɪ", "kˈeɪ", "ʊkˈɛj")],
        *[("feedback", text, "other") for text in ("ɹˈaɪt", "klˈaɾo", "dakˈɔʁ")],
        ("speech", "jˈɛs", ""),
    ],
)
def test_a_simulated_tokens_form_follows_from_its_phonemes(label, phonemes, form):
    assert form_of(Word(0, 1, phonemes, label)) == form


@pytest.mark.parametrize(
    ("word", "proposal", "expected"),
    [
        (None, "filler", "filler"),
        ("um", "filler", "filler"),
        ("house", "filler", None),
        ("and", "filler", "?"),
        (None, "feedback", "?"),
        ("okay", "feedback", "feedback"),
        ("okay", None, "feedback"),
        ("okay", "filler", "?"),
        ("um", None, "?"),
    ],
)
def test_real_talk_is_labelled_only_where_the_two_judges_allow(word, proposal, expected):
    samples = np.random.default_rng(0).normal(0, 1e-4, 48_000).astype(np.float32)
    samples[16_000:24_000] *= 1000
    found = Annotation({"A": [Span(1, 1.5, proposal, 0.9)] if proposal else []}, 3)
    network = SimpleNamespace(annotate=lambda *_, **__: found)
    spans = pseudo_labels.label(samples, [Span(1.1, 1.2, word)] if word else [], network)
    assert next((span.label for span in spans if span.start < 1.25 < span.end), None) == expected
