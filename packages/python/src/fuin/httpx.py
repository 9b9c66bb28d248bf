"""Transports with which httpx pays from the vault when an API answers 402."""

import httpx

from fuin._transport import AsyncPaying, Paying


class PayingTransport(Paying, httpx.HTTPTransport):
    """For `httpx.Client(transport=PayingTransport(key="bot"))`."""


class AsyncPayingTransport(AsyncPaying, httpx.AsyncHTTPTransport):
    """For `httpx.AsyncClient(transport=AsyncPayingTransport(key="bot"))`."""
