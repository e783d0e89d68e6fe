# pragma version 0.4.3
"""
@title Play dollars for the practice market
@notice The part of USDC that x402 uses: ERC-20 transfers and EIP-3009 authorisations.
@dev It has no constructor and cannot mint: the genesis block holds its code and balances.
     The x402 SDK recognises failures by their revert texts.
"""

event Transfer:
    sender: indexed(address)
    receiver: indexed(address)
    value: uint256

event AuthorizationUsed:
    authorizer: indexed(address)
    nonce: indexed(bytes32)

event AuthorizationCanceled:
    authorizer: indexed(address)
    nonce: indexed(bytes32)

name: public(constant(String[4])) = "USDC"
symbol: public(constant(String[4])) = "USDC"
version: public(constant(String[1])) = "2"
decimals: public(constant(uint8)) = 6

DOMAIN_TYPE: constant(bytes32) = keccak256(
    "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
)
TRANSFER_TYPE: constant(bytes32) = keccak256(
    "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"
)
CANCEL_TYPE: constant(bytes32) = keccak256("CancelAuthorization(address authorizer,bytes32 nonce)")

# The genesis block relies on this being storage slot 0.
balanceOf: public(HashMap[address, uint256])
authorizationState: public(HashMap[address, HashMap[bytes32, bool]])


@external
def transfer(receiver: address, amount: uint256) -> bool:
    self._move(msg.sender, receiver, amount)
    return True


@external
def transferWithAuthorization(
    payer: address,
    payee: address,
    amount: uint256,
    validAfter: uint256,
    validBefore: uint256,
    nonce: bytes32,
    v: uint8,
    r: bytes32,
    s: bytes32,
):
    assert block.timestamp > validAfter, "authorization is not yet valid"
    assert block.timestamp < validBefore, "authorization is expired"
    message: bytes32 = keccak256(
        abi_encode(TRANSFER_TYPE, payer, payee, amount, validAfter, validBefore, nonce)
    )
    self._use_nonce(payer, nonce, message, v, r, s)
    log AuthorizationUsed(authorizer=payer, nonce=nonce)
    self._move(payer, payee, amount)


@external
def cancelAuthorization(authorizer: address, nonce: bytes32, v: uint8, r: bytes32, s: bytes32):
    message: bytes32 = keccak256(abi_encode(CANCEL_TYPE, authorizer, nonce))
    self._use_nonce(authorizer, nonce, message, v, r, s)
    log AuthorizationCanceled(authorizer=authorizer, nonce=nonce)


@internal
def _use_nonce(
    authorizer: address, nonce: bytes32, message: bytes32, v: uint8, r: bytes32, s: bytes32
):
    assert not self.authorizationState[authorizer][nonce], "authorization is used or canceled"
    domain: bytes32 = keccak256(
        abi_encode(DOMAIN_TYPE, keccak256(name), keccak256(version), chain.id, self)
    )
    signer: address = ecrecover(keccak256(concat(b"\x19\x01", domain, message)), v, r, s)
    assert signer != empty(address) and signer == authorizer, "invalid signature"
    self.authorizationState[authorizer][nonce] = True


@internal
def _move(payer: address, payee: address, amount: uint256):
    assert self.balanceOf[payer] >= amount, "transfer amount exceeds balance"
    self.balanceOf[payer] -= amount
    self.balanceOf[payee] += amount
    log Transfer(sender=payer, receiver=payee, value=amount)
