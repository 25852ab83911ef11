"""Every route, as a Flask app that runs under any WSGI server."""

from flask import Flask, Response, abort, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, UnsupportedMediaType

from webhook.admission.request import BadRequestError, TooLargeError
from webhook.admission.reviewer import Mode, Reviewer
from webhook.core.base import bounds
from webhook.server.service import ROUTES, Service

TOO_LONG = f"the body is over {bounds.REQUEST_BYTES >> 20} MiB"
INTERNAL_ERROR = "internal error; see the server's log"
_CAUSES = {
    404: f"no such path; POST to {', '.join(ROUTES)}",
    405: "this path does not take that method",
    500: INTERNAL_ERROR,
}


def _text(line: str, status: int = 200) -> Response:
    return Response(line + "\n", status, {"X-Content-Type-Options": "nosniff"}, mimetype="text/plain")


def status_of(error: BadRequestError) -> int:
    return 413 if isinstance(error, TooLargeError) else 400


def _read_review() -> bytes:
    if request.mimetype != "application/json":
        raise UnsupportedMediaType("the Content-Type must be application/json")
    if (request.content_length or 0) > bounds.REQUEST_BYTES or len(
        body := request.stream.read()
    ) > bounds.REQUEST_BYTES:
        raise RequestEntityTooLarge(TOO_LONG)
    return body


def create_app(service: Service | None = None) -> Flask:
    served = service or Service(Reviewer())
    app = Flask("gangcheck", static_folder=None)
    # One over, so that a body with no stated length is seen to be too long, not cut to fit.
    app.config["MAX_CONTENT_LENGTH"] = bounds.REQUEST_BYTES + 1

    def admit(mode: Mode) -> Response:
        try:
            return Response(served.admit(mode, _read_review()), mimetype="application/json")
        except BadRequestError as error:
            abort(status_of(error), str(error))

    for path, mode in ROUTES.items():
        app.add_url_rule(path, mode, admit, methods=["POST"], defaults={"mode": mode}, provide_automatic_options=False)

    @app.get("/healthz")
    def healthz() -> Response:
        return _text("ok")

    @app.get("/readyz")
    def readyz() -> Response:
        cause = served.why_not_ready()
        return _text(cause, 503) if cause else _text("ok")

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(served.metrics.registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        status = error.code or 500
        if request.path in ROUTES and status < 500:
            served.metrics.bad_requests.inc()
        response = _text(_CAUSES.get(status) or str(error.description), status)
        response.headers.extend((name, value) for name, value in error.get_headers() if name == "Allow")
        return response

    return app
