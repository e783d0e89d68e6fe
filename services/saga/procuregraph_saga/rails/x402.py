"""Pays USDC per call over x402: the `exact` scheme with EIP-3009, signed once and then stored.

Nothing that a seller says shows whether money moved. Only the chain does.
"""

import asyncio
import re
from collections import Counter
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from eth_account import Account
from eth_account.signers.local import LocalAccount
from x402 import x402Client
from x402.extensions.payment_identifier import append_payment_identifier_to_extensions
from x402.http.utils import (
    decode_payment_required_header,
    decode_payment_response_header,
    encode_payment_signature_header,
)
from x402.mechanisms.evm.exact import ExactEvmClientScheme
from x402.mechanisms.evm.signers import EthAccountSigner
from x402.schemas import PaymentPayload, PaymentRequired, PaymentRequirements

from procuregraph_saga.apis import Request
from procuregraph_saga.decisions.records import Gap, Observation, Order, Payment
from procuregraph_saga.rails.chain import Authorization, Chain, Transfer
from procuregraph_saga.rails.rail import (
    RAIL_UNAVAILABLE,
    LoadPayments,
    Rail,
    RailError,
    call_payment,
    key_headers,
    lost_payment,
    price_limit,
)
from procuregraph_saga.transport import Reply, Transport
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.domain.money import Micros, format_dollars
from procuregraph_shared.runtime.crash import crash_point
from procuregraph_shared.runtime.step import Save


class X402(Rail):
    can_resend = True

    def __init__(self, transport: Transport, chain: Chain, wallet_key: str | None) -> None:
        """Without a key it can observe and audit, and not pay."""
        self.transport = transport
        self.chain = chain
        self._wallet: LocalAccount | None = Account.from_key(wallet_key) if wallet_key else None

    async def prepare(self, order: Order, payment: Payment | None, save: Save) -> None:
        self._wallet_for(order)
        await self.chain.check_network()

    async def authorize(self, order: Order, call_id: UUID, request: Request) -> Payment | None:
        wallet = self._wallet_for(order)
        reply = await self.transport.post(order, request.body, key_headers(order))
        if reply.failure is None:
            return None  # It asks for nothing today.
        if reply.status != 402:
            raise RailError(reply.failure, reply.retry_after_seconds)
        demand = _demand(reply)
        terms = acceptable_terms(demand, order, price_limit(order, request))
        if await self.chain.balance(terms.asset, wallet.address) < int(terms.amount):
            raise RailError("wallet_balance_too_low")
        from_block, _ = await self.chain.final_block()

        payment = call_payment(order, call_id, int(terms.amount))
        crash_point("before_signature", order.purpose)
        payload = await _sign(wallet, demand, terms, payment.id)
        crash_point("after_signature", order.purpose)
        signed = payload.payload["authorization"]
        authorization = Authorization(
            terms.asset, wallet.address, signed["nonce"], int(signed["validBefore"]), from_block
        )
        details = {
            "header": encode_payment_signature_header(payload),
            "network": terms.network,
            "authorization": asdict(authorization),
        }
        expires_at = datetime.fromtimestamp(authorization.valid_before, UTC)
        return replace(payment, details=details, expires_at=expires_at)

    async def execute(
        self, order: Order, request: Request, payment: Payment | None
    ) -> tuple[Reply, dict[str, Any]]:
        signature = {"PAYMENT-SIGNATURE": payment.details["header"]} if payment else {}
        reply = await self.transport.post(order, request.body, key_headers(order) | signature)
        transaction = _named_transaction(reply)
        return reply, {"transaction": transaction} if transaction else {}

    async def observe(self, order: Order, payment: Payment) -> Observation:
        return await self.observe_lost(payment)

    async def observe_lost(self, payment: Payment) -> Observation:
        fate = await self._fate(payment)
        if not isinstance(fate, Transfer):
            return Observation(held=payment.amount if fate else 0)
        as_signed = (fate.to, fate.amount) == (payment.payee.lower(), payment.amount)
        return Observation(
            held=0,
            captured=fate.amount,
            reference=fate.transaction,
            mismatch=None if as_signed else "transfer_differs",
        )

    async def audit(self, load: LoadPayments) -> list[str]:
        """Covers each wallet from just before its first payment."""
        await self.chain.check_network()
        first_blocks: dict[tuple[str, str], int] = {}
        for payment in await load():
            if payment.details["network"] == self.chain.network:
                signed = Authorization(**payment.details["authorization"])
                wallet = (signed.asset.lower(), signed.payer)
                first_blocks[wallet] = min(signed.from_block, first_blocks.get(wallet, 2**63))
        unclaimed: Counter[Transfer] = Counter()
        for (asset, payer), block in first_blocks.items():
            unclaimed.update(await self.chain.transfers_from(asset, payer, block))

        # A payment is stored before it is sent, so loading again finds one for every transfer.
        problems = []
        for payment in await load():
            booked = Transfer(payment.reference or "", payment.payee.lower(), payment.captured)
            if payment.details["network"] != self.chain.network:
                problems.append(f"payment {payment.id} was not checked: it is on another network")
            elif unclaimed[booked] > 0:
                unclaimed[booked] -= 1
            else:
                fate = await self._fate(payment)
                moved = fate.amount if isinstance(fate, Transfer) else 0
                if isinstance(fate, Transfer):
                    unclaimed[fate] -= 1
                if not payment.captured <= moved <= payment.captured + payment.held:
                    problems.append(
                        f"payment {payment.id} is booked at ${format_dollars(payment.captured)}, "
                        f"and the chain shows ${format_dollars(moved)}"
                    )
        return problems + [
            f"the wallet sent ${format_dollars(transfer.amount)} to {transfer.to} in "
            f"{transfer.transaction}, which was never booked"
            for transfer in unclaimed.elements()
            if transfer.amount  # Anyone can make a token log a transfer of nothing.
        ]

    async def find_lost(self, gap: Gap, stored: list[Payment]) -> list[Payment]:
        network = self.chain.network
        await self.chain.check_network()
        ours = [p.details["authorization"] for p in stored if p.details["network"] == network]
        wallets = {(signed["asset"].lower(), signed["payer"]) for signed in ours}
        if self._wallet is None:
            raise RailError("rail_not_configured")  # The backup may hold no payment of its wallet.
        if network in gap.assets:
            wallets.add((gap.assets[network].lower(), self._wallet.address))
        while (await self.chain.final_block())[1] <= gap.expired_by.timestamp():
            await asyncio.sleep(1)

        known = {signed["nonce"].lower() for signed in ours}
        first = await self.chain.block_before(int(gap.made_after.timestamp()))
        lost = []
        for asset, payer in sorted(wallets):
            for nonce, transaction in await self.chain.used_by(asset, payer, first):
                used = Authorization(asset, payer, nonce, 0, first)
                moved = nonce not in known and await self.chain.transfer_in(transaction, used)
                if moved and moved.amount:
                    notes = {"network": network, "transaction": transaction}
                    lost.append(
                        lost_payment(
                            "x402", moved.to, moved.amount, authorization=asdict(used), **notes
                        )
                    )
        return lost

    def would_find(self, gap: Gap, stored: list[Payment], offer: Offer) -> bool:
        searched = gap.assets.get(self.chain.network, "").lower()
        return (offer.network, (offer.asset or "").lower()) == (self.chain.network, searched)

    async def _fate(self, payment: Payment) -> Transfer | bool:
        if payment.details["network"] != self.chain.network:
            raise RailError(RAIL_UNAVAILABLE)
        await self.chain.check_network()
        authorization = Authorization(**payment.details["authorization"])
        # The seller's receipt only says where to look first.
        hint = payment.details.get("transaction")
        found = await self.chain.transfer_in(hint, authorization) if hint else None
        return found or await self.chain.fate(authorization)

    def _wallet_for(self, order: Order) -> LocalAccount:
        if self._wallet is None or order.network != self.chain.network:
            raise RailError("rail_not_configured")
        return self._wallet


def acceptable_terms(demand: PaymentRequired, order: Order, price: Micros) -> PaymentRequirements:
    """The cheapest of the seller's live terms that the reservation allows."""
    objections = [_objection(terms, order, price) for terms in demand.accepts]
    allowed = [terms for terms, no in zip(demand.accepts, objections, strict=True) if no is None]
    if not allowed:
        raise RailError(next(filter(None, objections), "unsupported_payment_terms"))
    return min(allowed, key=lambda terms: int(terms.amount))


def _objection(terms: PaymentRequirements, order: Order, price: Micros) -> str | None:
    extra = terms.extra
    if (
        terms.scheme != "exact"
        or extra.get("assetTransferMethod", "eip3009") != "eip3009"
        or extra.get("paymentFlow", "authorization") != "authorization"
        or not re.fullmatch(r"[1-9][0-9]{0,17}", terms.amount)
    ):
        return "unsupported_payment_terms"
    faults = {
        "wrong_network": terms.network != order.network,
        "wrong_asset": terms.asset.lower() != (order.asset or "").lower(),
        "wrong_payee": terms.pay_to.lower() != order.payee.lower(),
        "price_too_high": int(terms.amount) > price,
        # The SDK reads zero as an hour.
        "authorization_too_long": not 0 < terms.max_timeout_seconds <= order.authorization_seconds,
    }
    return next((code for code, found in faults.items() if found), None)


def _demand(reply: Reply) -> PaymentRequired:
    try:
        demand = decode_payment_required_header(reply.headers.get("payment-required", ""))
    except (ValueError, AttributeError, TypeError):
        demand = None
    if not isinstance(demand, PaymentRequired):
        raise RailError("unsupported_payment_terms")
    return demand


async def _sign(
    wallet: LocalAccount, demand: PaymentRequired, terms: PaymentRequirements, payment_id: UUID
) -> PaymentPayload:
    client = x402Client().register(terms.network, ExactEvmClientScheme(EthAccountSigner(wallet)))
    client.set_spend_controls(False)  # The reservation is the control, and has been applied.
    try:
        extensions = append_payment_identifier_to_extensions(
            demand.extensions or {}, f"pay_{payment_id.hex}"
        )
        only_those = demand.model_copy(update={"accepts": [terms], "extensions": extensions})
        payload = await client.create_payment_payload(only_those)
    except Exception:  # The rest of a demand is the seller's to get wrong in any way.
        raise RailError("unsupported_payment_terms") from None
    if not isinstance(payload, PaymentPayload):
        raise RailError("unsupported_payment_terms")
    return payload


def _named_transaction(reply: Reply) -> str | None:
    try:
        receipt = decode_payment_response_header(reply.headers.get("payment-response", ""))
    except ValueError:
        return None
    return receipt.transaction if re.fullmatch(r"0x[0-9a-fA-F]{64}", receipt.transaction) else None
