"""Reads what an EIP-3009 token says about our authorisations. It never sends a transaction."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from eth_typing import HexStr
from web3 import AsyncHTTPProvider, AsyncWeb3, Web3
from web3.exceptions import TransactionNotFound
from web3.types import BlockIdentifier, LogReceipt

from procuregraph_saga.rails.rail import RAIL_UNAVAILABLE, RailError
from procuregraph_shared.domain.money import Micros
from procuregraph_shared.runtime.telemetry import call_span

USED = Web3.keccak(text="AuthorizationUsed(address,bytes32)")
CANCELED = Web3.keccak(text="AuthorizationCanceled(address,bytes32)")
TRANSFER = Web3.keccak(text="Transfer(address,address,uint256)")


@dataclass(frozen=True)
class Authorization:
    asset: str
    payer: str
    nonce: str
    valid_before: int
    from_block: int
    """A block that was final before the authorisation existed."""


@dataclass(frozen=True)
class Transfer:
    transaction: str
    to: str
    amount: Micros


class Chain:
    def __init__(self, rpc_url: str, network: str, log_blocks: int) -> None:
        provider = AsyncHTTPProvider(rpc_url, exception_retry_configuration=None)
        self.web3 = AsyncWeb3(provider, middleware=[])
        self.network = network
        self.log_blocks = log_blocks
        self._confirmed = False

    async def close(self) -> None:
        await self.web3.provider.disconnect()

    async def check_network(self) -> None:
        """Another chain would "prove" every authorisation unused, and so release spent money."""
        if not self._confirmed:
            with _rpc("eth_chainId"):
                chain_id = await self.web3.eth.chain_id
            if f"eip155:{chain_id}" != self.network:
                raise RailError("rpc_on_wrong_network")
            self._confirmed = True

    async def final_block(self) -> tuple[int, int]:
        """Its number and its time."""
        with _rpc("eth_getBlockByNumber"):
            block = await self.web3.eth.get_block("finalized")
        return block["number"], block["timestamp"]

    async def balance(self, asset: str, owner: str) -> Micros:
        return await self._read(asset, "balanceOf(address)", [owner], "latest")

    async def transfer_in(self, transaction: str, authorization: Authorization) -> Transfer | None:
        """What a transaction moved under our authorisation, if it used it at all."""
        with _rpc("eth_getTransactionReceipt"):
            try:
                receipt = await self.web3.eth.get_transaction_receipt(HexStr(transaction))
            except TransactionNotFound:
                return None
        used = [USED, _word(authorization.payer), _word(authorization.nonce)]
        logs = [log for log in receipt["logs"] if _same(log["address"], authorization.asset)]
        # One transaction may settle many authorisations; each one's transfer follows its mark.
        for log, following in pairwise(logs):
            if list(log["topics"]) == used and list(following["topics"][:2]) == [TRANSFER, used[1]]:
                return _transfer(following)
        return None

    async def fate(self, authorization: Authorization) -> Transfer | bool:
        """The transfer if there is one; otherwise whether there could still be one."""
        if await self._is_spent(authorization, "latest"):
            topics = [[USED, CANCELED], _word(authorization.payer), _word(authorization.nonce)]
            async for log in self._logs(authorization.asset, topics, authorization.from_block):
                if log["topics"][0] == CANCELED:
                    return log["blockNumber"] > (await self.final_block())[0]
                transaction = log["transactionHash"].to_0x_hex()
                return await self.transfer_in(transaction, authorization) or True
            return True
        number, time = await self.final_block()
        return time < authorization.valid_before or await self._is_spent(authorization, number)

    async def transfers_from(self, asset: str, payer: str, from_block: int) -> list[Transfer]:
        logs = self._logs(asset, [TRANSFER, _word(payer)], from_block)
        return [_transfer(log) async for log in logs]

    async def used_by(self, asset: str, payer: str, from_block: int) -> list[tuple[str, str]]:
        """The nonce and the transaction of each authorisation that the payer has had used."""
        logs = self._logs(asset, [USED, _word(payer)], from_block)
        return [
            (Web3.to_hex(log["topics"][2]), log["transactionHash"].to_0x_hex())
            async for log in logs
        ]

    async def block_before(self, time: int) -> int:
        """The last final block that is older than this, or else the first block."""
        low, (high, _) = 0, await self.final_block()
        while low < high:
            middle = (low + high + 1) // 2
            with _rpc("eth_getBlockByNumber"):
                is_older = (await self.web3.eth.get_block(middle))["timestamp"] < time
            low, high = (middle, high) if is_older else (low, middle - 1)
        return low

    async def _is_spent(self, authorization: Authorization, block: BlockIdentifier) -> bool:
        """True after use and after cancellation alike."""
        arguments = [authorization.payer, authorization.nonce]
        function = "authorizationState(address,bytes32)"
        return bool(await self._read(authorization.asset, function, arguments, block))

    async def _read(
        self, asset: str, function: str, arguments: list[str], block: BlockIdentifier
    ) -> int:
        data = Web3.keccak(text=function)[:4] + b"".join(map(_word, arguments))
        with _rpc("eth_call"):
            result = await self.web3.eth.call(
                {"to": Web3.to_checksum_address(asset), "data": Web3.to_hex(data)},
                block,
                ccip_read_enabled=False,
            )
        if len(result) != 32:  # An address with no token answers nothing, which is not "false".
            raise RailError(RAIL_UNAVAILABLE)
        return int.from_bytes(result)

    async def _logs(
        self, asset: str, topics: list[Any], from_block: int
    ) -> AsyncIterator[LogReceipt]:
        hex_topics: list[Any] = [
            list(map(Web3.to_hex, topic)) if isinstance(topic, list) else Web3.to_hex(topic)
            for topic in topics
        ]
        with _rpc("eth_blockNumber"):
            head = await self.web3.eth.block_number
        for start in range(from_block, head + 1, self.log_blocks):
            with _rpc("eth_getLogs"):
                logs = await self.web3.eth.get_logs(
                    {
                        "address": Web3.to_checksum_address(asset),
                        "topics": hex_topics,
                        "fromBlock": start,
                        "toBlock": min(start + self.log_blocks - 1, head),
                    }
                )
            for log in logs:
                yield log


@contextmanager
def _rpc(method: str) -> Iterator[None]:
    try:
        with call_span(f"chain {method}", {"rail": "x402"}):
            yield
    except Exception:  # web3's errors share no base class, and quote the address with its key.
        raise RailError(RAIL_UNAVAILABLE) from None


def _word(value: str) -> bytes:
    return int(value, 16).to_bytes(32)


def _same(address: str, other: str) -> bool:
    return address.lower() == other.lower()


def _transfer(log: LogReceipt) -> Transfer:
    to = Web3.to_hex(log["topics"][2][-20:])
    return Transfer(log["transactionHash"].to_0x_hex(), to, int.from_bytes(log["data"]))
