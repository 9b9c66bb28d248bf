"""Paying transports, written once for httpx and httpx2, whose classes differ only in identity."""

import asyncio
import json
import os
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any, Unpack

from fuin._error import FuinError, error_from
from fuin._options import Options, flags
from fuin._process import Server

_REFUSED = "fuin-error"
_NAME = "fuin-request"


class Body:
    """A response's stream. It goes before the library's two byte streams among a class's bases."""

    def __init__(self, stream: Any, request: Any) -> None:
        self._stream, self._request = stream, request

    def __iter__(self) -> Iterator[bytes]:
        with _reporting_loss(self._request):
            yield from self._stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        pieces = aiter(self._stream)
        while True:
            with _reporting_loss(self._request):
                piece = await anext(pieces, None)
            if piece is None:
                return
            yield piece

    def close(self) -> None:
        self._stream.close()

    async def aclose(self) -> None:
        # Reading a whole body ends with this, so a cancellation here loses it too.
        with _reporting_loss(self._request):
            await self._stream.aclose()


class _Proxied:
    _body: type[Body]

    def __init__(
        self,
        *,
        max_per_request: str | None = None,
        intent: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Starts `fuin proxy` at the first request.

        Args:
            max_per_request: The most to pay for one request, such as "0.25USD". $0.10 by default.
            intent: The intent to pay from, when the key holds several.
        """
        super().__init__()
        chosen = {"key": options.get("key"), "writes": options.get("writes")}
        chosen |= {"max": max_per_request, "intent": intent}
        env = os.environ if options.get("env") is None else options["env"]
        options["env"] = {**env, "FUIN_PROXY_TOKEN": secrets.token_hex(24)}
        self._proxy = Server(["proxy", *flags(chosen)], options)

    def _rerouted(self, request: Any) -> Any:
        """A copy, so that the URL with the proxy's token is in no response or exception."""
        return type(request)(
            request.method,
            f"{self._proxy.address()['baseUrl']}/{request.url.copy_with(username='', password='')}",
            headers=[*request.headers.raw, (_NAME.encode(), secrets.token_hex(16).encode())],
            stream=request.stream,
            extensions=request.extensions,
        )


class Paying(_Proxied):
    """Goes before the library's `HTTPTransport` among a class's bases."""

    def handle_request(self, request: Any) -> Any:
        rerouted = self._rerouted(request)
        try:
            with _reporting_loss(rerouted):
                response = super().handle_request(rerouted)  # type: ignore[misc]
        except Exception:
            self._proxy.raise_if_stopped()
            raise
        if _REFUSED in response.headers:
            raise _refusal(response.headers[_REFUSED], response.read())
        response.stream = self._body(response.stream, rerouted)
        return response

    def close(self) -> None:
        super().close()  # type: ignore[misc]
        self._proxy.close()

    def __exit__(self, *_: Any, **__: Any) -> None:
        self.close()


class AsyncPaying(_Proxied):
    """Goes before the library's `AsyncHTTPTransport` among a class's bases."""

    async def handle_async_request(self, request: Any) -> Any:
        rerouted = await asyncio.to_thread(self._rerouted, request)
        try:
            with _reporting_loss(rerouted):
                response = await super().handle_async_request(rerouted)  # type: ignore[misc]
        except Exception:
            await asyncio.to_thread(self._proxy.raise_if_stopped)
            raise
        if _REFUSED in response.headers:
            raise _refusal(response.headers[_REFUSED], await response.aread())
        response.stream = self._body(response.stream, rerouted)
        return response

    async def aclose(self) -> None:
        await super().aclose()  # type: ignore[misc]
        await asyncio.to_thread(self._proxy.close)

    async def __aexit__(self, *_: Any, **__: Any) -> None:
        await self.aclose()


@contextmanager
def _reporting_loss(request: Any) -> Iterator[None]:
    """The proxy may have sent all of an answer that its caller never gets, and must hear of that
    before any retry. This blocks, since a task that is cancelled cannot await."""
    try:
        yield
    except GeneratorExit:
        # The caller has read all that it wants.
        raise
    except BaseException:
        url, notice = request.url, {"fuin-unread": request.headers[_NAME]}
        proxy = HTTPConnection(url.host, url.port, timeout=10)
        with closing(proxy), suppress(OSError, HTTPException):
            proxy.request("POST", f"/{url.path.split('/')[1]}", headers=notice)
            proxy.getresponse()
        raise


def _refusal(code: str, body: bytes) -> FuinError:
    # The answer to a HEAD has no body.
    return error_from(
        json.loads(body)["error"] if body else {"code": code, "message": f"Refused: {code}."}
    )
