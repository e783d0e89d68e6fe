"""Whole missions on real services, from a provider that replays the recorded answers."""

import os
from collections.abc import AsyncIterator, Sequence

from benchmarks.mixes.cases import Case, Data
from benchmarks.mixes.simulation import PRICE_UNIT, Run
from benchmarks.support.deployment import deployed
from benchmarks.support.missions import start_mission
from procuregraph_shared import weights
from procuregraph_shared.contracts.outcomes import Quality
from procuregraph_shared.domain.money import DOLLAR, parse_dollars
from tests.support.deployment import Deployment
from tests.support.scripted import Scripted, request_for, result_of, scripted_providers
from tests.support.vendors import receipt_problems


def local_model_settings() -> dict[str, str]:
    """A deployment inherits no setting, and must find the weights that this process does."""
    chosen = weights.settings(os.environ)
    return {name.removeprefix("PROCUREGRAPH_"): value for name, value in chosen.items()}


async def whole_missions(cases: Sequence[Case], seed: int) -> AsyncIterator[tuple[Case, Run, str]]:
    """With how each ended. The rows are those of this seed, but a mission draws its own split."""
    with scripted_providers() as scripts:
        async with deployed(**local_model_settings()) as running:
            running.product.http.timeout = 600
            for case in cases:
                yield case, *await _mission(running.product, scripts, case, seed)


async def _mission(
    product: Deployment, scripts: Scripted, case: Case, seed: int
) -> tuple[Run, str]:
    data = Data.read(case.data)
    said = zip(data.answers, data.confidences, strict=True) if data.confidences else data.answers
    replay = dict(zip(data.texts, said, strict=True))
    entry = scripts.entry(case.name, replay.__getitem__, f"{PRICE_UNIT / DOLLAR:f}")
    await product.list_provider(case.name, entry)

    truth = {data.texts[row]: data.labels[row] for row in case.order(data, seed)}
    work, known = list(truth)[: -case.known_rows], list(truth)[-case.known_rows :]
    request = await request_for(
        product,
        f"Label these rows, at least {case.target_bp // 100}% right, for under $20",
        work,
        {text: truth[text] for text in known},
        options={"mix": True, "providers": [case.name]},
        labels_checked=True,
    )
    id = await start_mission(product, request)
    await product.events(id)
    mission = await product.mission(id)
    if problems := await receipt_problems(product, mission):
        raise RuntimeError(f"the receipt of {case.name} does not verify: {problems}")

    paid = parse_dollars(mission["spent"]) / PRICE_UNIT / len(work)
    ending = ": ".join(filter(None, [mission["status"], mission["reason"]]))
    if not (verdict := mission["quality"]):
        return Run(paid, paid, None, None), ending
    right = sum(row["label"] == truth[row["text"]] for row in await result_of(product, mission))
    quality = Quality(**{name: verdict[name] for name in verdict.keys() & Quality.model_fields})
    return Run(paid, paid, 10_000 * right / len(work), quality), ending
