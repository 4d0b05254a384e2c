"""Limits labels that began as a model's to what a person has checked."""

from annotate.labels.labelling import Labelling


def checked_part(labels: Labelling) -> Labelling:
    """All of it once every token is decided. Until then, only what was listened through gives a fair count."""
    tokens = (token for speaker in labels.tiers for token in labels.tokens(speaker))
    is_decided = labels.holds_human_work and all(token.checked for token in tokens)
    return labels if is_decided else labels.trusted(listened_only=True)
