"""The forms that the default model tells apart, and the ways in which transcripts spell them."""

from annotate.labels.spans import FEEDBACK, FILLER

OTHER = "other"
FORMS = {FILLER: ("uh", "um"), FEEDBACK: ("mm-hm", "yeah", "okay", OTHER)}

_SPELLINGS = {
    FILLER: {"uh": "uh er eh", "um": "um erm ehm em"},
    FEEDBACK: {"mm-hm": "mm-hm mm hmm mm-hmm um-hum mmhm uh-huh", "yeah": "yeah yes yep", "okay": "okay ok 'kay"},
}
# For each label, the form that each spelling stands for.
FORM_OF_SPELLING = {
    label: {spelling: form for form, spellings in forms.items() for spelling in spellings.split()}
    for label, forms in _SPELLINGS.items()
}


def is_outdated(form: str, old_label: str, new_label: str) -> bool:
    """Whether a form has to go when its token gets another label, as "um" does when a filler becomes feedback."""
    return old_label != new_label and form in FORMS.get(old_label, ())
