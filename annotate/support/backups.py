"""Keeps a copy of a file before it is replaced: `talk.TextGrid` as `talk.backup-1.TextGrid`.

The suffix stays, so a backup opens in the same programs. Scans of folders pass over backups.
"""

import logging
import re
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from annotate.support.writing import replacing

_BACKUP = re.compile(r"\.backup-\d+\.")

logger = logging.getLogger(__name__)


def is_backup(path: Path) -> bool:
    return bool(_BACKUP.search(path.name))


def keep_backup(path: Path, companions: Sequence[tuple[Path, str]] = ()) -> None:
    """Copy `path` to a free backup name, and say so.

    Each of the `companions` is a file that belongs to it, and what to add to the backup's name for that file.
    Those that do not exist are passed over.
    """
    for number in count(1):
        backup = path.with_name(f"{path.stem}.backup-{number}{path.suffix}")
        copies = {source: Path(f"{backup}{ending}") for source, ending in (*companions, (path, ""))}
        if not any(copy.exists() for copy in copies.values()):
            break
    kept = [source for source in copies if source.exists()]
    for source in kept:
        with replacing(copies[source]) as temporary:
            shutil.copy(source, temporary)
    logger.warning("%s: may hold a person's work, so it is kept as %s", kept[-1], copies[kept[-1]].name)
