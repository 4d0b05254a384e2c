"""Serves the page on loopback, to the one browser that knows its secret address."""

import logging
import secrets
import socket
from collections.abc import Sequence
from http import HTTPStatus

import flask
from werkzeug.serving import BaseWSGIServer, make_server

from annotate.corpus.pairing import Entry
from annotate.labels.scheme import Scheme
from annotate.review.desk import Desk
from annotate.review.requests import Json
from annotate.support.errors import describe

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_LARGEST_REQUEST = 1 << 20
_SECRET_BYTES = 16


def create_app(entries: Sequence[Entry], scheme: Scheme, secret: str) -> flask.Flask:
    app = flask.Flask(__name__, static_url_path=f"/{secret}/static")
    app.config.update(MAX_CONTENT_LENGTH=_LARGEST_REQUEST, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    pages, desk = flask.Blueprint("review", __name__), Desk(entries, scheme)

    @app.before_request
    def refuse_strangers() -> None:
        request = flask.request
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        # A link from a notebook or a message knows the secret, and merely opens the page.
        is_link = request.endpoint == "review.page" and request.headers.get("Sec-Fetch-Dest") == "document"
        if (foreign and not is_link) or request.origin not in (None, f"http://{request.host}"):
            flask.abort(HTTPStatus.FORBIDDEN)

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
        return {"error": describe(error)}, HTTPStatus.BAD_REQUEST

    @pages.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @pages.get("/recordings")
    def recordings() -> Json:
        return desk.recordings()

    @pages.get("/recordings/<int:number>")
    def labels(number: int) -> Json:
        return desk.labels(number)

    @pages.get("/recordings/<int:number>/excerpt")
    def sound(number: int) -> Json:
        return desk.sound(number, flask.request.args.to_dict())

    @pages.post("/recordings/<int:number>")
    def decide(number: int) -> Json:
        return desk.decide(number, flask.request.get_json())

    @pages.post("/undo")
    def undo() -> Json:
        return desk.undo(str(flask.request.get_json()["tab"]))

    app.register_blueprint(pages, url_prefix=f"/{secret}")
    return app


def open_server(entries: Sequence[Entry], scheme: Scheme, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """The server, ready for `serve_forever`, and the page's address."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    secret = secrets.token_urlsafe(_SECRET_BYTES)
    with socket.create_server(("127.0.0.1", port)) as listening:
        server = make_server(
            "127.0.0.1", port, create_app(entries, scheme, secret), threaded=True, fd=listening.fileno()
        )
        return server, f"http://127.0.0.1:{listening.getsockname()[1]}/{secret}/"
