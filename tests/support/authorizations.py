"""Uses and cancels EIP-3009 authorisations on the chain directly, past any seller."""

from eth_account import Account
from eth_account.messages import encode_typed_data

from procuregraph_sandbox import token

_TYPES = {
    "TransferWithAuthorization": {
        "from": "address",
        "to": "address",
        "value": "uint256",
        "validAfter": "uint256",
        "validBefore": "uint256",
        "nonce": "bytes32",
    },
    "CancelAuthorization": {"authorizer": "address", "nonce": "bytes32"},
}


def sign(market, kind, message):
    domain = token.EIP712_DOMAIN | {"chainId": 10143, "verifyingContract": market.usdc}
    types = {kind: [{"name": name, "type": type} for name, type in _TYPES[kind].items()]}
    signed = Account.sign_message(encode_typed_data(domain, types, message), market.buyer_key)
    return signed.signature.to_0x_hex()


def use(market, function, kind, message, signature):
    """Call the token with a signed message, as anyone who holds it can."""
    r, s, v = (f"0x{part}" for part in (signature[2:66], signature[66:130], signature[130:]))
    values = [message[name] for name in _TYPES[kind]] + [v, r, s]
    kinds = [*_TYPES[kind].values(), "uint8", "bytes32", "bytes32"]
    market.transact(f"{function}({','.join(kinds)})", *(int(value, 0) for value in values))


def submit(market, authorization, signature):
    use(market, "transferWithAuthorization", "TransferWithAuthorization", authorization, signature)


def cancel(market, nonce):
    message = {"authorizer": market.buyer_address, "nonce": nonce}
    signature = sign(market, "CancelAuthorization", message)
    use(market, "cancelAuthorization", "CancelAuthorization", message, signature)
