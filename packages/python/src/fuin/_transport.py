"""Paying transports, written once for httpx and httpx2, whose classes differ only in identity."""

import asyncio
import json
import os
import secrets
from typing import Any, Unpack

from fuin._error import FuinError, error_from
from fuin._options import Options, flags
from fuin._process import Server

_REFUSED = "fuin-error"


class _Proxied:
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
            headers=request.headers,
            stream=request.stream,
            extensions=request.extensions,
        )


class Paying(_Proxied):
    """Goes before the library's `HTTPTransport` among a class's bases."""

    def handle_request(self, request: Any) -> Any:
        rerouted = self._rerouted(request)
        try:
            response = super().handle_request(rerouted)  # type: ignore[misc]
        except Exception:
            self._proxy.raise_if_stopped()
            raise
        if _REFUSED in response.headers:
            raise _refusal(response.headers[_REFUSED], response.read())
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
            response = await super().handle_async_request(rerouted)  # type: ignore[misc]
        except Exception:
            await asyncio.to_thread(self._proxy.raise_if_stopped)
            raise
        if _REFUSED in response.headers:
            raise _refusal(response.headers[_REFUSED], await response.aread())
        return response

    async def aclose(self) -> None:
        await super().aclose()  # type: ignore[misc]
        await asyncio.to_thread(self._proxy.close)

    async def __aexit__(self, *_: Any, **__: Any) -> None:
        await self.aclose()


def _refusal(code: str, body: bytes) -> FuinError:
    # The answer to a HEAD has no body.
    return error_from(
        json.loads(body)["error"] if body else {"code": code, "message": f"Refused: {code}."}
    )
