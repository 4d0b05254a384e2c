"""What a person or a dialogue system waits for: a streaming step, and the next token on the review page."""

import shutil
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from annotate import Annotation, Scheme, Span
from annotate.audio.source import Source
from annotate.corpus.pairing import Entry
from annotate.review.server import open_server
from annotate.turns import TurnModel
from annotate.turns.conversations import TurnCorpus
from benchmarks.material import Material
from benchmarks.timing import against, best_time, command_usage, duration, header, row
from chmm.turns import PAPER, tasks
from chmm.turns.encoding import Inputs
from chmm.turns.lstm import Lstm

_STEPS = 1000
_TIME_A_KEY = """() => new Promise((done) => {
    const facts = document.getElementById("facts"), before = facts.textContent, start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    const played = () => performance.getEntriesByName("play").at(-1).startTime >= start;
    const ready = () => facts.textContent !== before && played();
    const poll = () => (ready() ? done(performance.now() - start) : requestAnimationFrame(poll));
    requestAnimationFrame(poll);
})"""


def _network_step() -> None:
    model = Lstm(1, [], 60, PAPER, seed=0).eval()
    network, frame = model.export(), Inputs(np.ones((2, 1, 1), np.float32), np.zeros((2, 1, 0), np.int32))
    state, x, memory = network.start(), torch.ones(1, 2, 2), (torch.zeros(1, 2, 60),) * 2
    ours = best_time(lambda: [network.run(frame, state) for _ in range(_STEPS)]) / _STEPS
    with torch.inference_mode():
        theirs = best_time(lambda: [model.readout(model.lstm(x, memory)[0]).sigmoid() for _ in range(_STEPS)]) / _STEPS
    row("One network step, 60 units, both speakers", duration(ours), against(ours, {"torch": theirs}))


def _review(material: Material) -> None:
    from playwright.sync_api import sync_playwright

    hour, path = Annotation.load(material.labels(3600)), material.folder / "three hours.TextGrid"

    def thrice(spans: Sequence[Span]) -> list[Span]:
        return [replace(s, start=s.start + 3600 * n, end=s.end + 3600 * n) for n in range(3) for s in spans]

    histories = {
        speaker: replace(own, proposals=thrice(own.proposals), near_misses=thrice(own.near_misses))
        for speaker, own in hour.provenance.histories.items()
    }
    tiers = {speaker: thrice(spans) for speaker, spans in hour.tiers.items()}
    Annotation(tiers, 10_800, replace(hour.provenance, histories=histories)).save(path)
    server, address = open_server([Entry(Source("x", material.audio(10_800)), path)], Scheme())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        page.locator("#facts", has_text="Speaker").wait_for()
        waits = [page.wait_for_timeout(400) or page.evaluate(_TIME_A_KEY) / 1000 for _ in range(30)]  # type: ignore[func-returns-value]
    server.shutdown()
    row(
        "The next token shown and playing, 3 hours",
        f"{duration(float(np.median(waits)))}, at worst {duration(max(waits))}",
        "",
    )


def run(material: Material) -> None:
    header("Job", "chmm", "Peer")
    _network_step()
    stream, chunks = TurnModel.load().stream(16_000), np.split(material.repeated(_STEPS / 20), _STEPS)
    row(
        "One 50 ms frame, from audio to prediction",
        duration(best_time(lambda: list(map(stream.push, chunks))) / _STEPS),
        "",
    )
    out = material.folder / "turns.csv"
    row(
        "`turns predict`, 1 hour",
        command_usage("turns", "predict", material.audio(3600), "--out", out, "--overwrite"),
        "",
    )
    if material.maptask:
        conversations = TurnCorpus(material.maptask).conversations(["activity"])
        pairs = [(c.activity, TurnModel.load().predictor.predict(c)) for c in conversations]
        row(
            f"Finding and scoring the events of {len(pairs)} dialogues",
            duration(best_time(partial(tasks.score, pairs, 0.5))),
            "",
        )
    _review(material)
