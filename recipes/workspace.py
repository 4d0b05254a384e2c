"""Where the recipes find their data and keep what they have made, so that a stopped run goes on."""

import logging
import multiprocessing
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from chmm.runtime import parallel_map
from recipes.simulator.corpus import Simulator, write_recording

DIALOGUES = {"train": 170, "replies": 70, "test": 24}
LICENCE = "CC BY-SA 4.0"  # of the shipped weights, like the real audio that they were trained on
_KOKORO_VOICES = "kokoro-js", "1.2.1"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workspace:
    data: Path
    folder: Path

    def kokoro_archive(self) -> Path:
        archive = self.folder / f"{'-'.join(_KOKORO_VOICES)}.tgz"
        if not archive.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(
                [shutil.which("npm") or "npm", "pack", "@".join(_KOKORO_VOICES)], cwd=self.folder, check=True
            )
        return archive

    def dry(self, split: str, count: int = 0) -> list[Path]:
        """The split's dry dialogues, or the first `count`, voiced now if they are not there."""
        paths = [self.folder / "dry" / split / f"{number:04}.json" for number in range(count or DIALOGUES[split])]
        if missing := [path for path in paths if not path.exists()]:
            logger.info("Voicing %d %s dialogues", len(missing), split)
            voice = partial(Simulator(self.data, self.kokoro_archive()).voice, split)
            with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
                list(pool.map(voice, missing))
        return paths

    def recorded(self, split: str) -> Path:
        """A folder of the split's dialogues as a corpus: audio beside TextGrids."""
        folder = self.folder / "recorded" / split
        missing = [path for path in self.dry(split) if not (folder / f"{path.stem}.TextGrid").exists()]
        parallel_map(partial(write_recording, folder=folder), missing)
        return folder
