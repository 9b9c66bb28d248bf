import asyncio
import multiprocessing
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import assert_type

import httpx
import httpx2
import pytest

import fuin.httpx
import fuin.httpx2
from fuin import AsyncFuin, Fuin, Options, Sandbox, errors
from fuin.types import TransferSplReply


@pytest.fixture
def sandbox() -> Iterator[Sandbox]:
    with Sandbox() as made:
        made.wallet("alice")
        yield made


@pytest.fixture
def bot(sandbox: Sandbox) -> Fuin:
    return sandbox.agent("bot", budget="100USD", per_day="20USD")


def pay(bot: Fuin, amount: float | Decimal, key: str | None = None) -> TransferSplReply:
    return bot.transfer_spl(mint="USDC", amount_ui=amount, destination="alice", idempotency_key=key)


def test_the_installed_command_runs_the_demo_with_no_rust() -> None:
    assert shutil.which("cargo") is None
    assert "over the daily cap" in subprocess.check_output(["fuin", "demo"], text=True)
    assert subprocess.run([sys.executable, "-m", "fuin", "x"], capture_output=True).returncode == 2


def test_an_agent_pays_once_for_a_key_and_is_refused_past_its_cap(
    sandbox: Sandbox, bot: Fuin
) -> None:
    paid, again = (pay(bot, Decimal("1.5E+1"), "invoice-1") for _ in range(2))
    assert (assert_type(paid["amount"], str), again["duplicate"]) == ("15", True)

    with pytest.raises(errors.DailyLimitExceeded, match="daily cap") as refused:
        pay(bot, 21)
    assert pickle.loads(pickle.dumps(refused.value)).code == "DailyLimitExceeded"
    assert sandbox.balance("alice", "USDC") == "15"


def test_threads_share_a_client(bot: Fuin) -> None:
    with ThreadPoolExecutor() as pool:
        receipts = pool.map(lambda amount: pay(bot, amount), [1, 2, 3, 4])
    assert [receipt["amount"] for receipt in receipts] == ["1", "2", "3", "4"]


def test_a_sub_agent_keeps_to_its_own_budget(bot: Fuin) -> None:
    bot.derive_child_intent(child_actor="worker", budget="2USD", predicate={"assets": ["USDC"]})
    with pytest.raises(errors.IntentBudgetExceeded):
        bot.transfer_spl(mint="USDC", amount="3 USDC", destination="alice", as_="worker")


def test_a_call_that_was_given_up_is_paid_once_by_its_retry(sandbox: Sandbox, bot: Fuin) -> None:
    async def twice() -> None:
        async with AsyncFuin(**bot.options) as agent:
            payment = {"mint": "USDC", "amount": "5 USDC", "destination": "alice"}
            first = asyncio.create_task(agent.transfer_spl(**payment))
            await asyncio.sleep(0)
            first.cancel()
            assert (await agent.transfer_spl(**payment))["amount"] == "5"

    asyncio.run(twice())
    assert sandbox.balance("alice", "USDC") == "5"


def test_a_call_that_is_given_up_after_its_reply_is_paid_once(sandbox: Sandbox, bot: Fuin) -> None:
    url = f"{sandbox.shop()}/weather"

    async def thrice() -> list[bool]:
        async with AsyncFuin(**bot.options) as agent:
            first = asyncio.create_task(agent.pay_x402(url=url))
            await asyncio.sleep(0)
            # This keeps the loop from waking the task, whose reply arrives meanwhile.
            while agent._connection._waiting:
                bot.get_delegate_info()
            first.cancel()
            await asyncio.wait([first])
            return [(await agent.pay_x402(url=url))["duplicate"] for _ in range(2)]

    assert asyncio.run(thrice()) == [True, False]
    assert bot.get_delegate_info()["spent"] == "0.02"


def test_httpx_gets_an_answer_again_only_if_it_gave_up(sandbox: Sandbox, bot: Fuin) -> None:
    url = f"{sandbox.shop()}/weather"

    async def thrice() -> list[bool]:
        transport = fuin.httpx.AsyncPayingTransport(**bot.options)
        async with httpx.AsyncClient(transport=transport, timeout=60) as client:
            with pytest.raises(TimeoutError):
                async with client.stream("GET", url) as response, asyncio.timeout(0):
                    await response.aread()
            return ["fuin-duplicate" in (await client.get(url)).headers for _ in range(2)]

    assert asyncio.run(thrice()) == [True, False]
    assert bot.get_delegate_info()["spent"] == "0.02"


def test_httpx_buys_an_api_call_and_raises_a_refusal(sandbox: Sandbox, bot: Fuin) -> None:
    transport = fuin.httpx.PayingTransport(**bot.options)
    with httpx.Client(transport=transport, base_url=sandbox.shop(), timeout=60) as client:
        response = client.get("/weather")
        assert (response.status_code, str(response.url)) == (200, f"{sandbox.shop()}/weather")
        assert response.json()
        assert client.post("/nothing", json={"a": 1}).status_code == 404
        with pytest.raises(errors.PriceAboveMax):
            client.get("/forecast")
    assert bot.get_delegate_info()["spent"] == "0.01"


def test_httpx2_buys_with_asyncio_and_a_higher_maximum(sandbox: Sandbox, bot: Fuin) -> None:
    async def buy() -> int:
        transport = fuin.httpx2.AsyncPayingTransport(max_per_request="1USD", **bot.options)
        async with httpx2.AsyncClient(transport=transport, timeout=60) as client:
            return (await client.get(f"{sandbox.shop()}/forecast")).status_code

    assert asyncio.run(buy()) == 200
    assert Decimal(bot.get_delegate_info()["spent"]) > Decimal("0.1")


def test_each_mistake_is_an_error_with_its_code(sandbox: Sandbox, bot: Fuin) -> None:
    nobody: Options = {**bot.options, "key": "nobody"}
    with pytest.raises(errors.KeyNotFound):
        Fuin(**nobody)
    with pytest.raises(errors.KeyNotFound):
        httpx.Client(transport=fuin.httpx.PayingTransport(**nobody)).get(sandbox.shop())
    with pytest.raises(TypeError, match="'write' is not an option"):
        Fuin(write="none", **sandbox.options)  # type: ignore[call-arg]
    with pytest.raises(errors.InvalidAmount):
        sandbox.agent("next", budget="ten")
    sandbox.agent("next", budget="10USD")
    with pytest.raises(errors.Usage):
        sandbox.run("nonsense")
    with pytest.raises(errors.UnknownTool):
        bot.call("nonsense")
    with pytest.raises(errors.InvalidRequest):
        bot.call("get-balance", {"x": "x" * 9_000_000})
    bot.close()
    with pytest.raises(errors.McpConnection):
        bot.get_balance()


def children(command: str) -> list[int]:
    line = ["pgrep", "-P", str(os.getpid()), "-f", f"json {command}"]
    return [int(pid) for pid in subprocess.run(line, capture_output=True).stdout.split()]


def test_a_client_that_is_dropped_stops_its_binary(sandbox: Sandbox) -> None:
    client = Fuin(**sandbox.options)
    assert len(children("mcp")) == 1
    del client
    deadline = time.monotonic() + 30
    while children("mcp"):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_cannot_pay_through_its_parents_client_or_keep_it_open(
    sandbox: Sandbox, bot: Fuin
) -> None:
    forking = multiprocessing.get_context("fork")
    refused, closed = forking.Event(), forking.Event()

    def work() -> None:
        with pytest.raises(errors.McpConnection, match="before a fork"):
            pay(bot, 1)
        refused.set()
        assert closed.wait(30)

    worker = forking.Process(target=work, daemon=True)
    worker.start()
    assert refused.wait(30)
    pay(bot, 2)
    bot.close()
    closed.set()
    worker.join()
    assert (worker.exitcode, sandbox.balance("alice", "USDC")) == (0, "2")


def test_a_transport_says_that_its_proxy_died_and_starts_another(
    sandbox: Sandbox, bot: Fuin
) -> None:
    client = httpx.Client(transport=fuin.httpx.PayingTransport(**bot.options), timeout=60)
    with client, socket.create_server(("127.0.0.1", 0)) as api, ThreadPoolExecutor() as pool:
        answer = pool.submit(client.get, f"http://127.0.0.1:{api.getsockname()[1]}")
        with api.accept()[0]:
            (proxy,) = children("proxy")
            os.kill(proxy, signal.SIGKILL)
            assert isinstance(answer.exception(), errors.McpConnection)
        assert client.get(f"{sandbox.shop()}/weather").status_code == 200
