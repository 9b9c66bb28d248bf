"""Transports with which httpx pays from the vault when an API answers 402."""

import httpx

from fuin._transport import AsyncPaying, Body, Paying


class _Body(Body, httpx.SyncByteStream, httpx.AsyncByteStream):
    pass


class PayingTransport(Paying, httpx.HTTPTransport):
    """For `httpx.Client(transport=PayingTransport(key="bot"))`."""

    _body = _Body


class AsyncPayingTransport(AsyncPaying, httpx.AsyncHTTPTransport):
    """For `httpx.AsyncClient(transport=AsyncPayingTransport(key="bot"))`."""

    _body = _Body
