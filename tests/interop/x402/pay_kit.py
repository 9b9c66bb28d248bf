"""`pay_kit.py RPC_URL MINT PRICE IDLE_SECONDS`: sells by MPP, with solana-pay-kit.

It listens on a loopback port, and prints that URL and its payee as a line of JSON.
"""

import json
import secrets
import socket
import sys
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from solana_pay_kit import MemoryStore
from solana_pay_kit._paycore.rpc import SolanaRpc
from solana_pay_kit.protocols.mpp.core.headers import format_receipt
from solana_pay_kit.protocols.mpp.server import (
    Config,
    Mpp,
    SessionChallengeOptions,
    SessionOptions,
    new_session,
)
from solana_pay_kit.protocols.mpp.server.middleware import pay
from solana_pay_kit.signer import LocalSigner

GOODS = {"sky": "clear"}


class SessionRpc(SolanaRpc):  # type: ignore[misc]
    """The kit's sessions expect an account in another shape than its own client gives."""

    async def get_account_info(self, address: object, commitment: str) -> Any:
        found = await super().get_account_info(str(address), commitment)
        return SimpleNamespace(value=found and SimpleNamespace(data=found[0], owner=found[1]))


rpc_url, mint, price, idle_seconds = sys.argv[1:]
signer = LocalSigner.generate()
terms = {
    "recipient": signer.pubkey(),
    "currency": mint,
    "network": "localnet",
    "secret_key": secrets.token_hex(32),
}
charges = Mpp(Config(**terms, rpc_url=rpc_url, rpc=SolanaRpc(rpc_url), store=MemoryStore()))
kinds: dict[str, dict[str, object]] = {
    "session": {},
    "sponsored-session": {"fee_payer": True, "grace_period_seconds": 600},
    "seller-signed-session": {"voucher_signer": "operator"},
}
sessions = {
    path: new_session(
        SessionOptions(
            **terms,
            **options,
            amount=int(price),
            idle_timeout_seconds=int(idle_seconds),
            rpc=SessionRpc(rpc_url),
            signer=signer,
        )
    )
    for path, options in kinds.items()
}
app = FastAPI()


async def serve_charged(_request: Request, _credential: object, receipt: object) -> JSONResponse:
    return JSONResponse(GOODS, headers={"payment-receipt": format_receipt(receipt)})


@app.get("/charge")
async def charge(request: Request) -> JSONResponse:
    answer = await pay(charges, str(Decimal(price).scaleb(-6)))(serve_charged)(request)
    if isinstance(answer, JSONResponse):
        return answer
    return JSONResponse(answer["body"], answer["status_code"], answer["headers"])


@app.get("/{path}")
async def session(path: str, request: Request) -> JSONResponse:
    gate = await sessions[path].handle(
        request.headers.get("authorization"),
        SessionChallengeOptions(),
        idempotency_key=request.headers.get("idempotency-key", ""),
    )
    return JSONResponse(GOODS if gate.ok else gate.body, gate.status, gate.headers)


listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
print(json.dumps({"url": url, "payTo": signer.pubkey()}), flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
