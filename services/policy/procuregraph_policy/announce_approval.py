"""Tells approvers that something waits, by a webhook signed as Standard Webhooks describes."""

import logging
import os
from datetime import timedelta

import httpx
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from procuregraph_shared.contracts.messages import AnnounceApproval
from procuregraph_shared.contracts.policy import Policy, Proposal
from procuregraph_shared.domain.money import format_dollars
from procuregraph_shared.runtime import NOTHING, Effects, Step, send
from procuregraph_shared.runtime.ledger import canonical

log = logging.getLogger(__name__)

SECRET_SETTING = "PROCUREGRAPH_APPROVAL_WEBHOOK_SECRET"
TRIES_MAX = 10


async def announce_approval(step: Step[AnnounceApproval]) -> Effects:
    request = await step.reads.row(
        "SELECT proposal, approved, expires_at, settings FROM policy.approvals, policy.current"
        " WHERE id = $1",
        step.message.proposal_id,
    )
    url = Policy.model_validate(request["settings"]).approvals.webhook_url
    still_waits = request["approved"] is None and request["expires_at"] > step.now
    if url is None or step.halt or not still_waits:
        return NOTHING
    try:
        webhook = Webhook(os.environ.get(SECRET_SETTING, ""))
    except (ValueError, EmptyWebhookSecretError):
        problem = "approvers were not told of mission %s: set %s to a secret in base64"
        log.error(problem, step.run_id, SECRET_SETTING)
        return NOTHING

    proposal = Proposal.model_validate(request["proposal"])
    body = canonical(
        {
            "type": "approval.requested",
            "mission_id": step.run_id,
            "proposal_id": proposal.id,
            "provider": proposal.provider,
            "purpose": proposal.purpose,
            "amount": format_dollars(proposal.ceiling),
            "expires_at": request["expires_at"],
        }
    )
    headers = {
        "content-type": "application/json",
        # The same id on every try lets the receiver drop repeats.
        "webhook-id": str(proposal.id),
        "webhook-timestamp": str(int(step.now.timestamp())),
        "webhook-signature": webhook.sign(str(proposal.id), step.now, body.decode()),
    }
    tries = step.message.tries + 1
    if await _post(url, body, headers):
        return NOTHING
    if tries == TRIES_MAX:
        log.error("approvers were not told of mission %s: the webhook kept failing", step.run_id)
        return NOTHING
    again = step.message.model_copy(update={"tries": tries})
    return send("announce_approval", again, after=timedelta(seconds=2 ** (tries - 1)))


async def _post(url: str, body: bytes, headers: dict[str, str]) -> bool:
    try:
        async with (
            httpx.AsyncClient(timeout=10) as http,
            http.stream("POST", url, content=body, headers=headers) as reply,
        ):
            return reply.is_success
    except (httpx.HTTPError, httpx.InvalidURL):
        return False
