"""Transports with which httpx2 pays from the vault when an API answers 402."""

import httpx2

from fuin._transport import AsyncPaying, Paying


class PayingTransport(Paying, httpx2.HTTPTransport):
    """For `httpx2.Client(transport=PayingTransport(key="bot"))`."""


class AsyncPayingTransport(AsyncPaying, httpx2.AsyncHTTPTransport):
    """For `httpx2.AsyncClient(transport=AsyncPayingTransport(key="bot"))`."""
