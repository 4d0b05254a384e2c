"""An ELAN file's links to its recordings.

They are called URLs, but ELAN takes what follows `file://` for a path, letter for letter, and decodes nothing.
"""

import os
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from annotate.audio.suffixes import VIDEO_SUFFIXES
from annotate.labels.origins import Origins

# ELAN knows these types and the two general ones. It takes any other for a video's.
_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg"}


def read_media(root: Element, folder: Path) -> Origins:
    links = root.findall("HEADER/MEDIA_DESCRIPTOR")
    sound_first = sorted(links, key=lambda link: "audio" not in link.get("MIME_TYPE", ""))
    by_file = {path: _origin(link) for link in links if (path := _linked_file(link, folder))}
    return Origins(_origin(sound_first[0]) if links else 0, by_file)


def _origin(link: Element) -> float:
    return int(link.get("TIME_ORIGIN") or 0) / 1000


def _linked_file(link: Element, folder: Path) -> Path | None:
    """Always from the file's folder, since its absolute links are to the machine that it was made on."""
    addresses = [link.get(key, "").removeprefix("file:") for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
    # chmm 0.1.0 and some scripts write %20 for a space. A Windows path may have either kind of slash.
    paths = map(PureWindowsPath, [*addresses, *map(unquote, addresses)])
    files = [folder / (path.name if path.anchor else path.as_posix()) for path in paths if path.name]
    return next((file for file in files if file.is_file()), files[0] if files else None)


def media_link(media: Path, origin: float, folder: Path) -> Element:
    """The link for a document in `folder`."""
    media, suffix = Path(os.path.abspath(media)), media.suffix.lower()  # noqa: PTH100  # links stay links
    is_on_a_share = media.drive.startswith("\\")
    address = f"file:{media.as_posix()}" if is_on_a_share else f"file:///{media.as_posix().lstrip('/')}"
    kind = _TYPES.get(suffix, "video/*" if suffix in VIDEO_SUFFIXES else "audio/*")
    link = Element("MEDIA_DESCRIPTOR", MEDIA_URL=address, MIME_TYPE=kind)
    if media.drive == folder.absolute().drive:
        relative = Path(os.path.relpath(media, folder)).as_posix()
        link.set("RELATIVE_MEDIA_URL", relative if relative.startswith("../") else f"./{relative}")
    if origin:
        link.set("TIME_ORIGIN", str(round(origin * 1000)))
    return link
