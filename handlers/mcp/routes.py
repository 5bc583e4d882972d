"""`/mcp`, behind the API token or an OAuth one. Nothing heavy is imported until someone calls."""

import threading
from importlib import import_module
from typing import TYPE_CHECKING

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from core.allowances import Allowance
from core.errors import OutsideError
from core.secrets import is_token
from handlers.mcp.access import METADATA, Denial, OAuth
from handlers.mcp.tool import CALLS_AT_ONCE, Call
from handlers.refusals import too_many
from incidents.context import Context

if TYPE_CHECKING:
    from handlers.mcp.oauth import Verifier

_CALLS_A_MINUTE = 600
_OFF = "MCP is off. Set HEADWATER_API_TOKEN, or HEADWATER_OAUTH_ISSUER, where the bot runs."


def mcp_routes(context: Context, token: str | None, oauth: OAuth | None) -> list[Route]:
    door = Route("/mcp", _Door(context, token, oauth))
    if oauth is None:
        return [door]

    async def metadata(request: Request) -> Response:
        return JSONResponse(oauth.metadata)

    return [door, Route(oauth.metadata_path, metadata), Route(METADATA, metadata)]


class _Door:
    def __init__(self, context: Context, token: str | None, oauth: OAuth | None) -> None:
        self._context, self._token, self._oauth = context, token, oauth
        self._verifier: Verifier | None = None
        self._making = threading.Lock()
        self._allowance = Allowance(_CALLS_A_MINUTE, context.store.clock)
        # Neither draws on Starlette's threads, which acknowledge Slack.
        self._admitting = CapacityLimiter(CALLS_AT_ONCE)
        self._calling = CapacityLimiter(CALLS_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        admitted = await self._admit(Headers(scope=scope))
        if isinstance(admitted, Response):
            return await admitted(scope, receive, send)
        await to_thread.run_sync(import_module, "handlers.mcp.server", limiter=self._admitting)
        from handlers.mcp.server import over_http

        await over_http(admitted, self._calling, scope, receive, send)

    async def _admit(self, headers: Headers) -> Call | Response:
        """Any `Host` will do. A page that rebinds a name to this address has an `Origin`."""
        if headers.get("origin") not in (None, self._oauth and self._oauth.origin):
            return JSONResponse({"error": "Pages of other sites may not call this."}, 403)
        try:
            caller = await self._caller(headers.get("authorization", ""))
            return too_many(self._allowance) or Call(self._context, caller)
        except Denial as denial:
            challenge = {"WWW-Authenticate": denial.challenge(self._oauth)}
            return JSONResponse({"error": str(denial)}, denial.status, challenge)
        except OutsideError as error:
            return JSONResponse({"error": str(error)}, 503)

    async def _caller(self, authorization: str) -> str:
        if not (self._token or self._oauth):
            raise Denial(None, _OFF)
        scheme, _, given = authorization.partition(" ")
        if scheme.lower() != "bearer" or not given:
            raise Denial(None, "Send `Authorization: Bearer` with a token.")
        if self._token and is_token(given, self._token):
            return "a holder of the API token"
        if not self._oauth:
            raise Denial("invalid_token", "The token is not HEADWATER_API_TOKEN.")
        return await to_thread.run_sync(self._verified, self._oauth, given, limiter=self._admitting)

    def _verified(self, oauth: OAuth, token: str) -> str:
        from handlers.mcp.oauth import Verifier

        with self._making:
            self._verifier = self._verifier or Verifier(oauth, self._context.store.clock)
        return self._verifier.caller(token)
