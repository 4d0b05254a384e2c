"""How wrong the network is, given the targets that `recipes.neural.targets` defines."""

import torch
from torch import Tensor
from torch.nn import functional

from annotate.labels.forms import FORMS
from annotate.labels.spans import FEEDBACK, FILLER
from recipes.neural.targets import CLASSES, FORM_COLUMNS, LABEL_COLUMNS, NO_TOKEN, ONSET_COLUMN

_TOKEN_WEIGHT = 2.0
_ONSET_FRAMES = 3  # an onset is marked over so many, since the network has only one step for two frames
_CLOSE_FRAMES = 15
_CLOSE_WEIGHT = 4.0  # of an onset just after another token, which is the only kind that is needed to split them


def _class_log_probabilities(logits: Tensor) -> Tensor:
    """(batch, frames, classes): that of each label, plus that of each form given its label."""
    plain, feedback, filler = logits[..., LABEL_COLUMNS].log_softmax(-1).split([2, 1, 1], dim=-1)
    feedback_forms, filler_forms = logits[..., FORM_COLUMNS].split([len(FORMS[FEEDBACK]), len(FORMS[FILLER])], dim=-1)
    return torch.cat([plain, feedback + feedback_forms.log_softmax(-1), filler + filler_forms.log_softmax(-1)], dim=-1)


def _any_of_last(mask: Tensor, frames: int) -> Tensor:
    """Whether a mask (batch, frames) is true in any of so many frames up to each one."""
    return functional.max_pool1d(functional.pad(mask.float(), (frames - 1, 0)), frames, stride=1) > 0


def _onset_loss(logits: Tensor, targets: Tensor, is_token: Tensor) -> Tensor:
    """It counts only within tokens, and not where one may have begun before its marked start."""
    before = functional.pad(targets[:, :-1], (1, 0), value=255)
    was_token, was_plain = before & NO_TOKEN == 0, before <= NO_TOKEN
    is_onset = _any_of_last(is_token & was_plain, _ONSET_FRAMES)
    is_known = is_token & ~_any_of_last(~was_token & ~was_plain, _ONSET_FRAMES)
    is_close = _any_of_last(is_token & was_plain & _any_of_last(was_token, _CLOSE_FRAMES), _ONSET_FRAMES)
    weights = is_known * torch.where(is_close, _CLOSE_WEIGHT, 1)
    return functional.binary_cross_entropy_with_logits(logits, is_onset.float(), weights)


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    """From logits (batch, steps, outputs) and targets (batch, frames).

    The main part is minus the log of the probability that the allowed classes get.
    """
    logits = functional.interpolate(logits.transpose(1, 2), scale_factor=2, mode="linear").transpose(1, 2)
    is_allowed = (targets[..., None] >> torch.arange(len(CLASSES), device=targets.device)) & 1 > 0
    losses = -_class_log_probabilities(logits).masked_fill(~is_allowed, -1e4).logsumexp(-1)
    is_token = targets & NO_TOKEN == 0
    weighted = losses * torch.where(is_token, _TOKEN_WEIGHT, 1)
    return weighted.mean() + _onset_loss(logits[..., ONSET_COLUMN], targets, is_token)
