"""The play token. PlayDollar.hex is `vyper -f bytecode_runtime PlayDollar.vy`."""

from importlib.resources import files
from typing import Any

from eth_utils.crypto import keccak

CHAIN_ID = 10143
NETWORK = f"eip155:{CHAIN_ID}"
USDC = "0x534b2f3A21130d7a60830c2Df862319e593943A3"
EIP712_DOMAIN = {"name": "USDC", "version": "2"}


def genesis_account(holder: str, balance: int) -> dict[str, Any]:
    """The token's account in anvil's state format, with all of its money held by one address."""
    balance_slot = keccak(bytes(32) + int(holder, 16).to_bytes(32))
    return {
        "nonce": 1,
        "balance": "0x0",
        "code": files(__name__).joinpath("PlayDollar.hex").read_text().strip(),
        "storage": {f"0x{balance_slot.hex()}": f"0x{balance:064x}"},
    }
