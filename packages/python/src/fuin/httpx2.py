"""Transports with which httpx2 pays from the vault when an API answers 402."""

import httpx2

from fuin._transport import AsyncPaying, Body, Paying


class _Body(Body, httpx2.SyncByteStream, httpx2.AsyncByteStream):
    pass


class PayingTransport(Paying, httpx2.HTTPTransport):
    """For `httpx2.Client(transport=PayingTransport(key="bot"))`."""

    _body = _Body


class AsyncPayingTransport(AsyncPaying, httpx2.AsyncHTTPTransport):
    """For `httpx2.AsyncClient(transport=AsyncPayingTransport(key="bot"))`."""

    _body = _Body
