"""Serves the page on loopback, to the one browser that knows its secret address."""

import logging
import secrets
import socket
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import flask
from werkzeug.serving import BaseWSGIServer, make_server

from annotate.audio.tracks import MAX_HOURS
from annotate.corpus.finding import Entry
from annotate.labels.scheme import Scheme
from annotate.labels.spans import ACCEPTED, REJECTED, SPEAKERS, Mark, Span
from annotate.labels.tiers import overlapping
from annotate.review.decisions import PROPOSED, REASONS, ConflictError, Lane
from annotate.review.excerpts import MOST_SECONDS, excerpt
from annotate.review.session import Lanes, Session
from annotate.speakers.recording import Recording
from annotate.support.errors import InputError, describe

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_LAST_SECOND = MAX_HOURS * 3600 + MOST_SECONDS


def _stretch(fields: Any) -> tuple[float, float]:
    start, end = float(fields["start"]), float(fields["end"])
    if not 0 <= start < end <= _LAST_SECOND:
        raise InputError("a stretch must end after it starts, within the recording")
    return start, end


def _apply(decision: dict[str, Any], lanes: Lanes, choices: Sequence[str]) -> Lanes:
    if "heard" in decision:
        return {speaker: lane.hear(*_stretch(decision["heard"])) for speaker, lane in lanes.items()}
    was, now, speaker = decision["was"], decision["now"], decision["speaker"]
    verdict = now["status"] if now["status"] in (ACCEPTED, REJECTED) else ""
    mark = Mark(*_stretch(now), str(now["label"]), verdict, *(str(now[name]) for name in Mark._fields[4:]))
    if mark.label not in (*choices, was and was["label"]) or mark.reason not in ("", *REASONS):
        raise InputError("the label or the reason is not one of those on offer")
    shown = was and Span(*_stretch(was), was["label"])
    return {**lanes, speaker: lanes[speaker].decide(shown, was and was["status"], mark)}


def _lane(lane: Lane, start: float, end: float) -> dict[str, Any]:
    spans = [span[:3] for span in lane.spans[overlapping(lane.spans, start, end)]]
    heard = lane.checked[0].end if lane.checked and lane.checked[0].start == 0 else 0
    return {"spans": spans, "items": list(lane.items(start, end)), "heard": heard}


def create_app(entries: Sequence[Entry], scheme: Scheme, secret: str) -> flask.Flask:
    app = flask.Flask(__name__, static_url_path=f"/{secret}/static")
    app.config.update(MAX_CONTENT_LENGTH=1 << 20, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    pages, labels_lock, audio_lock = flask.Blueprint("review", __name__), threading.Lock(), threading.Lock()

    @cache
    def session(number: int) -> Session:
        return Session(entries[number].labels, scheme)

    @lru_cache(2)
    def decoded(number: int) -> Recording:
        loaded = entries[number].source.load()
        excerpt(loaded, 0, 0, 1)  # so that the first token does not wait for the levels
        return loaded

    def recording(number: int) -> Recording:
        with audio_lock:
            return decoded(number)

    def is_open(number: int) -> bool:
        return any(item["status"] == PROPOSED for lane in session(number).lanes.values() for item in lane.items())

    def state(number: int, start: float = 0, end: float = _LAST_SECOND) -> dict[str, Any]:
        own = session(number)
        lanes = {speaker: _lane(lane, start, end) for speaker, lane in own.lanes.items()}
        return {"revision": own.revision, "start": start, "end": end, "lanes": lanes}

    recording(first := next((number for number in range(len(entries)) if is_open(number)), 0))

    @app.before_request
    def refuse_strangers() -> None:
        request = flask.request
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if foreign or request.origin not in (None, f"http://{request.host}"):
            flask.abort(403)

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        if flask.request.path.endswith(".js"):  # Windows may list another type, and browsers would then refuse it
            response.mimetype = "text/javascript"
        return response

    @app.errorhandler(ValueError)
    @app.errorhandler(LookupError)
    @app.errorhandler(TypeError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": describe(error)}, 409 if isinstance(error, ConflictError) else 400

    @pages.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @pages.get("/recordings")
    def recordings() -> dict[str, Any]:
        return {"names": [entry.source.name for entry in entries], "first": first, "reasons": list(REASONS)}

    @pages.get("/recordings/<int:number>")
    def labels(number: int) -> dict[str, Any]:
        duration = recording(number).duration
        with labels_lock:
            (own := session(number)).refresh()
            return state(number) | {"duration": duration, "classes": own.classes, "choices": own.choices}

    @pages.get("/recordings/<int:number>/excerpt")
    def sound(number: int) -> dict[str, Any]:
        start, end = _stretch(flask.request.args)
        channel = SPEAKERS.index(flask.request.args["speaker"])
        return excerpt(recording(number), channel, start, min(max(end, start + 0.1), start + MOST_SECONDS))

    @pages.post("/recordings/<int:number>")
    def decide(number: int) -> dict[str, Any]:
        """Answers with the stretch that changed, or with all if the page has missed some other change."""
        sent = flask.request.get_json()
        with labels_lock:
            (own := session(number)).refresh()
            in_step, times = sent["revision"] == own.revision, []
            for decision in sent["decisions"]:
                if "undo" in decision:
                    own.undo(sent["tab"])
                    in_step = False
                    continue
                if "heard" in decision and not in_step:
                    raise ConflictError("the labels were changed elsewhere")
                own.change(sent["tab"], lambda lanes: _apply(decision, lanes, own.choices))  # noqa: B023
                times += [t for key in ("heard", "was", "now") if decision.get(key) for t in _stretch(decision[key])]
            return state(number, min(times) - 1, max(times) + 1) if in_step and times else state(number)

    app.register_blueprint(pages, url_prefix=f"/{secret}")
    return app


def open_server(entries: Sequence[Entry], scheme: Scheme, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """The server, ready for `serve_forever`, and the page's address."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    secret = secrets.token_urlsafe(16)
    with socket.create_server(("127.0.0.1", port)) as listening:
        server = make_server(
            "127.0.0.1", port, create_app(entries, scheme, secret), threaded=True, fd=listening.fileno()
        )
        return server, f"http://127.0.0.1:{listening.getsockname()[1]}/{secret}/"
