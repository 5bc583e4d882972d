"""The HTTP routes."""

import io
from collections.abc import Callable, Mapping
from functools import partial

from anyio import CapacityLimiter, to_thread
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from slack_bolt import App, BoltRequest
from slack_sdk.signature import SignatureVerifier
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot import metrics
from core.allowances import Allowance
from core.clock import system_clock
from core.errors import Mistake, OutsideError
from core.files import TooLargeError, gunzip
from core.secrets import is_token
from handlers.hooks import HOOKS, Receive, dbt_upload
from handlers.refusals import refusal, too_many
from incidents.context import Context
from lineage import manifest

_LARGEST_FROM_SLACK = 1 << 20  # A click carries its card, which is a hundredth of this.
_SIGNATURE = ("x-slack-request-timestamp", "x-slack-signature")
_UPLOADS_A_MINUTE = 60
_SCRAPES_A_MINUTE = 1_200
_HOOKS_AT_ONCE = 4


def slack_route(bolt: App, signing_secret: str | None) -> Route:
    async def slack_events(request: Request) -> Response:
        timestamp, signature = map(request.headers.get, _SIGNATURE)
        if not (signing_secret and timestamp and signature):
            return Response(status_code=401)
        try:
            body = await _body(request, _LARGEST_FROM_SLACK)
            # Bolt would parse a stranger's body first, and answer some without a signature.
            if not _is_signed(signing_secret, body, timestamp, signature):
                return Response(status_code=401)
            asked = BoltRequest(body=body.decode(), headers=dict(request.headers))
            with metrics.ACKNOWLEDGEMENTS.time():
                answer = await run_in_threadpool(bolt.dispatch, asked)
        except TooLargeError:
            return Response(status_code=413)
        except (ValueError, TypeError, AttributeError, RecursionError):
            return Response(status_code=400)
        return Response(answer.body, answer.status, answer.first_headers_without_set_cookie())

    return Route("/slack/events", slack_events, methods=["POST"])


def probe_routes(
    parts: Callable[[], Mapping[str, bool]], registry: CollectorRegistry
) -> list[Route]:
    """The only routes that need no credential."""
    scrapes = Allowance(_SCRAPES_A_MINUTE, system_clock)

    def health(request: Request) -> Response:
        found = parts()
        return JSONResponse(found, 200 if all(found.values()) else 503)

    def figures(request: Request) -> Response:
        return too_many(scrapes) or Response(
            generate_latest(registry), media_type=CONTENT_TYPE_LATEST
        )

    return [Route("/healthz", health), Route("/metrics", figures)]


def hook_routes(context: Context, token: str | None) -> list[Route]:
    threads = CapacityLimiter(_HOOKS_AT_ONCE)  # Starlette's own acknowledge Slack.
    allowance = partial(Allowance, clock=context.store.clock)
    uploads = allowance(_UPLOADS_A_MINUTE)

    async def call(receive: Receive, largest: int, turns: Allowance, request: Request) -> Response:
        if refused := _stranger(request, token) or too_many(turns):
            return refused
        try:
            body = await _body(request, largest)
            if "gzip" in request.headers.get("content-encoding", "").lower():
                body = await to_thread.run_sync(gunzip, body, largest, limiter=threads)
            answer = await to_thread.run_sync(receive, context, body, limiter=threads)
            return JSONResponse(answer, 202)
        except TooLargeError as error:
            return refusal(413, str(error))
        except Mistake as mistake:
            return refusal(400, str(mistake))
        except OutsideError:
            return refusal(503, "The store cannot be used, so nothing was kept. Send it again.")

    async def upload(request: Request) -> Response:
        target = request.headers.get("dbt-target")
        receive = partial(dbt_upload.receive, **request.path_params, target=target)
        return await call(receive, manifest.LARGEST, uploads, request)

    posts = {
        at: partial(call, h.receive, h.largest, allowance(h.a_minute)) for at, h in HOOKS.items()
    }
    return [
        *(Route(at, post, methods=["POST"]) for at, post in posts.items()),
        Route(dbt_upload.PATH, upload, methods=["PUT", "POST"]),
    ]


def _is_signed(secret: str, body: bytes, timestamp: str, signature: str) -> bool:
    """Within five minutes of now. A repeat in that time is for the handlers to notice."""
    try:
        return SignatureVerifier(secret).is_valid(body, timestamp, signature)
    except (ValueError, TypeError, OverflowError):
        return False


def _stranger(request: Request, token: str | None) -> Response | None:
    if not token:
        return refusal(401, "Hooks are off. Set HEADWATER_API_TOKEN where the bot runs.")
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not is_token(given, token):
        return refusal(401, "Send `Authorization: Bearer` with HEADWATER_API_TOKEN.")
    return None


async def _body(request: Request, largest: int) -> bytes:
    if int(request.headers.get("content-length", 0)) > largest:
        raise TooLargeError(largest)
    body = io.BytesIO()
    async for chunk in request.stream():
        body.write(chunk)
        if body.tell() > largest:
            raise TooLargeError(largest)
    return body.getvalue()
