"""A recording's labels as users hold them."""

from __future__ import annotations  # so that help can show the signatures without importing praatio

from pathlib import Path
from typing import TYPE_CHECKING

from annotate.labels.labelling import Labelling
from annotate.labels.scheme import Scheme
from annotate.storage import adding, saving
from annotate.storage.label_file import LabelFile
from annotate.support.files import PathLike

if TYPE_CHECKING:
    from praatio.textgrid import Textgrid


class Annotation(Labelling):
    """The labels of one recording: each speaker's speech and tokens, and who made them.

    Parameters
    ----------
    tiers : mapping of str to list of Span
        For each speaker's name, their spans in order of time and without overlaps. Silence is left out.
    duration : float
        The length of the recording in seconds.
    provenance : Provenance, optional
        The model that made the labels, and what a person has checked. By default they are a person's work.
    media : sequence of Path, optional
        The audio files, which an ELAN file links to.
    open_ended : bool, optional
        True if the file did not say where the recording ends, so that `duration` is the end of the last label.
    other_tiers : mapping of str to list of Span, optional
        Further tiers to save, which are no speaker's.

    Examples
    --------
    >>> from annotate import Annotation, Span
    >>> labels = Annotation({"Anna": [Span(0.5, 2.0, "speech")], "Bo": [Span(1.6, 1.9, "feedback")]}, duration=3.0)
    >>> labels.speakers
    ['Anna', 'Bo']
    """

    @classmethod
    def load(cls, path: PathLike, scheme: Scheme | None = None) -> Annotation:
        """Read a label file, and its sidecar if there is one.

        Parameters
        ----------
        path : str or path
            A .TextGrid, .eaf, .csv, .tsv, .txt, .json, .rttm or .ctm file, or with `words` a transcript.
        scheme : Scheme, optional
            How to read tier names and labels that are not chmm's own.

        Returns
        -------
        Annotation

        Examples
        --------
        >>> from annotate import Annotation
        >>> Annotation.load("corpus/talk0.TextGrid").speakers
        ['A', 'B']
        """
        return cls(**vars(LabelFile(Path(path), scheme).labelling))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a label file, and beside it a sidecar if a model made these labels.

        Parameters
        ----------
        path : str or path
            Its suffix names the format: .TextGrid, .eaf, .csv, .tsv, .txt, .json or .rttm.
        overwrite : bool, optional
            Whether to replace a file that exists. Unless that is a model's untouched output, a backup is kept.

        Examples
        --------
        >>> from annotate import Annotation, Span
        >>> Annotation({"A": [Span(1.0, 1.5, "filler", form="um")]}, duration=3.0).save("one.TextGrid")
        >>> Annotation.load("one.TextGrid").tokens("A")[0].form
        'um'
        """
        saving.save(self, Path(path), overwrite=overwrite)

    def add_to(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Add these tiers to a TextGrid or an ELAN file, and leave the file's own tiers exactly as they are.

        If the file already has tiers of the same names, ours are called "chmm A" and so on.

        Parameters
        ----------
        path : str or path
            The file to add to. If there is none, it is created.
        overwrite : bool, optional
            Whether to replace the tiers that chmm put there before. A backup of the file is kept.

        Examples
        --------
        >>> import annotate
        >>> annotate.Detector.load().annotate("session.wav").add_to("theirs.TextGrid")
        >>> annotate.Annotation.load("theirs.TextGrid").speakers
        ['A', 'B']
        """
        adding.add(self, Path(path), overwrite=overwrite)

    @classmethod
    def from_praatio(cls, textgrid: Textgrid, scheme: Scheme | None = None) -> Annotation:
        """Read the interval tiers of one of praatio's objects, as `load` would read them from a file.

        Parameters
        ----------
        textgrid : praatio.textgrid.Textgrid
            Its point tiers are passed over.
        scheme : Scheme, optional
            How to read tier names and labels that are not chmm's own.

        Returns
        -------
        Annotation

        Examples
        --------
        >>> from annotate import Annotation
        >>> from praatio import textgrid
        >>> Annotation.from_praatio(textgrid.openTextgrid("corpus/talk0.TextGrid", False)).speakers
        ['A', 'B']
        """
        from annotate.formats.praatio_objects import to_document

        return cls(**vars(LabelFile(Path("the Textgrid"), scheme, to_document(textgrid)).labelling))

    def to_praatio(self) -> Textgrid:
        """Give the tiers that a TextGrid file would have, as one of praatio's objects. Confidences are not in it.

        Returns
        -------
        praatio.textgrid.Textgrid

        Examples
        --------
        >>> from annotate import Annotation, Span
        >>> Annotation({"A": [Span(1.0, 1.5, "filler", form="um")]}, duration=3.0).to_praatio().tierNames[:2]
        ('A', 'A form')
        """
        from annotate.formats.praatio_objects import from_labelling

        return from_labelling(self)
