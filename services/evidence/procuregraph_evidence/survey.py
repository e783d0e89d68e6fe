"""Finds who could do a job, and on what terms. A preview and its mission both start here."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any
from uuid import UUID

from procuregraph_evidence import lists
from procuregraph_evidence.decisions.listings import Unusable, cheapest, provider_from
from procuregraph_shared import plugins
from procuregraph_shared.contracts.catalogue import Bazaar, Provider, origin_of
from procuregraph_shared.contracts.choices import Finding
from procuregraph_shared.contracts.mandate import Mandate
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.contracts.tokens import RowSizes, TokenCounts
from procuregraph_shared.domain.work import GRADED_ROWS_MAX
from procuregraph_shared.graders import LABELS
from procuregraph_shared.models.listings import card_of
from procuregraph_shared.models.pricing import with_terms
from procuregraph_shared.runtime import GroupRead, Step

_CATALOGUE = """
    SELECT entries, bazaars FROM evidence.catalogue_states
    WHERE id = coalesce($1, (SELECT id FROM evidence.installed_catalogue))
"""
_SIZES = """
    WITH sizes AS (SELECT known, bytes FROM gateway.text_sizes WHERE workload_id = $1)
    SELECT instructions, labels, work_rows, work.bytes AS work_bytes, known.*,
        ARRAY(SELECT bytes FROM sizes ORDER BY bytes DESC LIMIT $2) AS longest
    FROM gateway.workload_sizes,
        (SELECT coalesce(sum(bytes), 0) AS bytes FROM sizes WHERE NOT known) work,
        (SELECT count(*), ceil(avg(bytes))::integer AS mean, max(bytes)
            FROM sizes WHERE known) known
    WHERE id = $1
"""


@dataclass
class Survey:
    providers: list[Provider] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


async def survey(
    reads: GroupRead,
    mandate: Mandate,
    catalogue_id: str | None,
    *,
    previewing: bool,
    failing: Sequence[Finding] = (),
) -> Survey:
    """A mission takes only the listings that it names, so none gets rows unseen."""
    entries, bazaar_entries = await reads.row(_CATALOGUE, catalogue_id)
    catalogue = [Provider.model_validate(entry) for entry in sorted(entries, key=itemgetter("id"))]
    named = mandate.options.providers
    chosen = [each for each in catalogue if named is None or each.id in named]
    strangers = set(named or ()) - {each.id for each in catalogue}
    unfit = {each.id: why for each in chosen if (why := _unfit(each, mandate.work))}
    failed = [each for each in failing if each.provider not in unfit]
    unfit |= {each.provider: str(each.problem) for each in failed}
    parts = [_priced([each for each in chosen if each.id not in unfit])]
    if mandate.work != LABELS:
        bazaar_entries = []  # Only listings for labelling are understood.
    for bazaar in map(Bazaar.model_validate, sorted(bazaar_entries, key=itemgetter("id"))):
        wanted = set(filter(bazaar.could_list, strangers))
        if wanted or (previewing and named is None):
            parts.append(_browse(bazaar, wanted, catalogue))

    found = await asyncio.gather(*parts)
    providers = {each.id: each for part in reversed(found) for each in part.providers}
    unseen = "Sellers in a Bazaar take part only if a mission names them, by a preview's ids."
    return Survey(
        [providers[id] for id in sorted(providers)],
        unfit
        | {id: why for part in found for id, why in part.left_out.items() if id not in providers},
        [warning for part in found for warning in part.warnings]
        + [f"{each.provider}: {each.detail}" for each in failed]
        + [unseen] * bool(bazaar_entries and named is None and not previewing),
    )


def _unfit(provider: Provider, work: str) -> str | None:
    if provider.api not in plugins.names("apis") or provider.rail not in plugins.names("rails"):
        return "plugin_missing"
    return None if work in provider.work else "does_other_work"


async def offers_from(
    step: Step[Any], providers: list[Provider], mandate: Mandate, workload_id: UUID
) -> list[Offer]:
    """An offer that is priced by the token gets the sizes of this very job."""
    batch = max((each.max_batch for each in providers if each.input_price), default=0)
    if not batch:
        return [provider.offer() for provider in providers]
    job = await step.reads.row(_SIZES, workload_id, batch)
    checks = min(GRADED_ROWS_MAX, job["count"] // 2)
    mean = (job["work_bytes"] + checks * job["mean"]) // (job["work_rows"] + checks)
    rows = RowSizes(mean, job["mean"], job["max"], job["longest"])
    instructions = f"{mandate.task}\n\n{job['instructions']}"
    shared = job["count"] if mandate.options.examples is None else mandate.options.examples

    def sized(provider: Provider) -> Offer:
        tokens = TokenCounts.of(
            instructions,
            job["labels"],
            rows,
            batch=provider.max_batch,
            examples=min(provider.max_examples, shared),
            reasoning_max=provider.reasoning_tokens or 0,
            room=provider.offer().room_within(mandate.budget) * (provider.rail == "metered"),
        )
        return provider.offer().model_copy(update={"tokens": tokens})

    return [sized(each) if each.input_price else each.offer() for each in providers]


async def _priced(providers: list[Provider]) -> Survey:
    """The catalogue's own prices stand. A server is asked only about a model without any."""
    found = Survey([each for each in providers if each.api != "openai"])
    models = [each for each in providers if each.api == "openai"]

    async def look_up(url: str, public_only: bool) -> None:
        here = [each for each in models if (each.url, each.public_only) == (url, public_only)]
        cards, why = None, "the list has none"
        try:
            if not all(each.is_priced for each in here):
                cards = await lists.model_list(url, public_only)
        except lists.NoList as error:
            why = str(error)
        get, missing = partial(lists.page_or_none, public_only), []
        listed = [card_of(each.model or "", cards or {}) for each in here]
        lookups = map(partial(with_terms, get=get), here, listed)
        for (provider, source), card in zip(await asyncio.gather(*lookups), listed, strict=True):
            if source:
                found.providers.append(provider)
            elif cards is not None and card is None:
                found.left_out[provider.id] = "model_not_listed"
            else:
                found.left_out[provider.id] = "price_unknown"
                missing.append(provider.id)
        if missing:
            found.warnings.append(
                f"The endpoint's list of models gave no prices for {', '.join(missing)}: {why}. "
                "Write input_price and output_price in the catalogue."
            )

    await asyncio.gather(*(look_up(*at) for at in {(p.url, p.public_only) for p in models}))
    return found


async def _browse(bazaar: Bazaar, wanted: set[str], catalogue: list[Provider]) -> Survey:
    """With nothing `wanted`, the cheapest listings."""
    found, known = Survey(), {(each.url, each.model) for each in catalogue}
    passed_over: Counter[str] = Counter()
    try:
        async for page in lists.listings(bazaar):
            for listing in page:
                try:
                    provider = provider_from(listing, bazaar)
                except Unusable as why:
                    passed_over[str(why)] += 1
                    continue
                if (provider.url, provider.model) in known:
                    passed_over["in the catalogue"] += 1
                elif provider.id in wanted or not wanted:
                    found.providers.append(provider)
    except lists.NoList as why:
        found.warnings.append(f"The Bazaar {bazaar.id} could not be read in full: {why}.")

    usable = {each.id for each in found.providers}
    found.providers = cheapest(found.providers, bazaar.max_offers)
    for id in sorted(wanted - {each.id for each in found.providers}):
        found.left_out[id] = "beyond_max_offers" if id in usable else "no_longer_listed"
    passed_over["beyond max_offers"] = len(usable) - len(found.providers)
    if passed_over.total() and not wanted:
        counts = ", ".join(f"{n:,} {why}" for why, n in passed_over.most_common() if n)
        found.warnings.append(f"Listings passed over in {bazaar.id}: {counts}.")
    found.warnings += [
        f"{each.id} is a stranger at {origin_of(each.url)}, known only from its own listing."
        for each in found.providers
    ]
    return found
