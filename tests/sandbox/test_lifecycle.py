import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.market import MarketFailed, running_market
from tests.support.sdk_buyer import buy, eventually, send, sign

MILLION_DOLLARS = 10**12


def block(market, tag, field):
    return int(market.rpc("eth_getBlockByNumber", tag, False)[field], 16)


@pytest.mark.long
def test_a_clean_restart_keeps_the_chain_the_vendors_and_their_replies(tmp_path):
    with running_market(tmp_path) as first, ThreadPoolExecutor() as pool:
        assert (tmp_path / "market.json").stat().st_mode & 0o777 == 0o600
        payees = [entry.get("pay_to") for entry in first.vendors().values()]
        vendor = first.add_vendor()
        payment = sign(first, vendor)
        reply = send(vendor, payment=payment)
        transfers = first.transfers()

        first.switch(vendor["id"], hold=True, record=True)
        held = pool.submit(buy, first, vendor)
        eventually(lambda: len(first.requests(vendor["id"])) == 2)
        first.process.terminate()
        assert first.process.wait() == 0
    assert held.result().status_code == 503
    assert "Traceback" not in (tmp_path / "market.log").read_text()
    assert not psutil.pid_exists(first.anvil_pid)
    assert not (tmp_path / "market.json").exists()

    time.sleep(3)
    restarted_at = time.time()
    with running_market(tmp_path, port=first.url.rpartition(":")[2]) as market:
        assert restarted_at - 2 < block(market, "latest", "timestamp") <= time.time() + 1
        assert market.buyer_address == first.buyer_address
        assert [entry.get("pay_to") for entry in market.vendors().values()] == payees
        assert market.balance(market.buyer_address, "finalized") == MILLION_DOLLARS - 20_000
        again = send(vendor, payment=payment)
        assert again.content == reply.content
        assert again.headers["PAYMENT-RESPONSE"] == reply.headers["PAYMENT-RESPONSE"]
        assert market.transfers() == transfers
        assert buy(market, vendor).status_code == 200


@pytest.mark.long
def test_killing_the_market_loses_nothing_but_killing_anvil_needs_a_reset(tmp_path):
    with running_market(tmp_path, slots_in_an_epoch=100) as first:
        buy(first, first.add_vendor())
        assert first.balance(first.buyer_address, "finalized") == MILLION_DOLLARS
        first.process.kill()

    with running_market(tmp_path) as market:
        assert [transfer.amount for transfer in market.transfers()] == [20_000]
        with pytest.raises(MarketFailed, match="already"), running_market(tmp_path):
            pass
        os.kill(market.anvil_pid, signal.SIGKILL)
        assert market.process.wait() == 1

    with pytest.raises(MarketFailed) as failure, running_market(tmp_path):
        pass
    [line] = str(failure.value).splitlines()
    assert "`procuregraph sandbox reset`" in line


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with (
            pytest.raises(MarketFailed, match=f"cannot listen on port {port}"),
            running_market(tmp_path, rpc_port=port),
        ):
            pass
