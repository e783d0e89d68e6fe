"""`buy` beside the script that a user would write, on the same model, batch size and concurrency.

The model is the sandbox's, with OpenAI's profile, and takes 300 ms a call. The script asks for
structured output as OpenAI's guide shows it, with the labels in an enum. `buy` is timed from a
stopped stack that has run before, to its exit, less the time from its first audition to its choice.
"""

import asyncio
import json
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

from benchmarks.support.figures import print_target
from procuregraph_sandbox import tickets
from procuregraph_sandbox.catalogue import as_toml
from procuregraph_shared.domain.money import format_dollars, parse_dollars
from tests.support.commands import User
from tests.support.market import Market, running_market

ROWS, KNOWN_ROWS, BATCH, CONCURRENCY, CALL_SECONDS = 20_000, 900, 25, 8, 0.3
LIMIT_A_MINUTE, FILTERED_ROWS, MARK = 600, 10, "(unspeakable)"
SENTENCE = "Label these tickets, at least 70% right, for under $20"
MODEL = {
    "api": "openai",
    "rail": "metered",
    "profile": "openai",
    "batch": BATCH,
    "strength": "good",
    "examples": 0,
}
PRICES = {"input_price": "0.4", "cached_price": "0.1", "output_price": "1.6"}


def _object(**properties: object) -> dict[str, object]:
    fixed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **fixed}


async def script(model: dict[str, Any], texts: list[str], labels: list[str]) -> list[str]:
    result = _object(id={"type": "integer"}, label={"type": "string", "enum": labels})
    schema = _object(results={"type": "array", "items": result})
    named = {"name": "labels", "strict": True, "schema": schema}
    answers: dict[int, str] = {}

    async def lane(http: httpx.AsyncClient, starts: Iterator[int]) -> None:
        for start in starts:
            numbered = dict(enumerate(texts[start : start + BATCH], 1))
            messages = [
                {
                    "role": "system",
                    "content": f"Label these tickets as one of: {', '.join(labels)}",
                },
                {"role": "user", "content": json.dumps(numbered, separators=(",", ":"))},
            ]
            body = {"model": model["model"], "messages": messages}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
            reply = await http.post(f"{model['url']}/chat/completions", json=body)
            content = reply.raise_for_status().json()["choices"][0]["message"]["content"]
            answers.update(
                (start + r["id"] - 1, r["label"]) for r in json.loads(content)["results"]
            )

    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        starts = iter(range(0, len(texts), BATCH))
        await asyncio.gather(*(lane(http, starts) for _ in range(CONCURRENCY)))
    return [answers[at] for at in range(len(texts))]


class Bench:
    def __init__(self, market: Market, folder: Path) -> None:
        self.market, self.user = market, User(folder, folder / "home")
        rows = list(dict(tickets.generate(2 * ROWS, seed=1)).items())[: KNOWN_ROWS + ROWS]
        self.labels = sorted({label for _, label in rows})
        self.texts = [text for text, _ in rows[KNOWN_ROWS:]]
        for at in range(0, ROWS, ROWS // FILTERED_ROWS):
            self.texts[at] += f" {MARK}"
        self.user.write("known.csv", ["text", "label"], rows[:KNOWN_ROWS])
        self.user.write("work.csv", ["text"], ([text] for text in self.texts))

    def model(self, **switches: object) -> dict[str, Any]:
        entry: dict[str, Any] = self.market.add_vendor(concurrency=CONCURRENCY, **MODEL, **PRICES)
        asyncio.run(script(entry, self.texts[:1], self.labels))  # It trains on its first call.
        self.market.switch(entry["id"], latency=CALL_SECONDS, **switches)
        return entry | {"warming": self.market.bill(entry["id"])["micros"]}

    def buy(self, model: dict[str, Any]) -> tuple[dict[str, Any], float]:
        entry = {name: value for name, value in model.items() if name != "warming"}
        (self.user.folder / "providers.toml").write_text(as_toml([entry]))
        files = ("--data", "work.csv", "--answer-key", "known.csv", "--out", "labelled.csv")
        began = time.monotonic()
        mission = self.user.json("buy", SENTENCE, *files, "--providers", "providers.toml", "--yes")
        return mission, time.monotonic() - began

    def events(self, mission: dict[str, Any], *types: str) -> list[dict[str, Any]]:
        events = self.user.json("missions", "events", mission["id"])
        return [event for event in events if event["type"] in types]

    def purchase(self, mission: dict[str, Any]) -> tuple[float, list[dict[str, Any]]]:
        """The seconds that the auditions took, and the calls that came after them."""
        events = self.events(mission, "auditions.decided", "provider.selected", "call.ended")
        choice = next(at for at, each in enumerate(events) if each["type"] == "provider.selected")
        return seconds_between(events[0], events[choice]), events[choice + 1 :]


def seconds_between(first: dict[str, Any], last: dict[str, Any]) -> float:
    return (
        datetime.fromisoformat(last["at"]) - datetime.fromisoformat(first["at"])
    ).total_seconds()


def time_and_tokens(bench: Bench) -> None:
    model, began = bench.model(), time.monotonic()
    asyncio.run(script(model, bench.texts, bench.labels))
    plain, bill = time.monotonic() - began, bench.market.bill(model["id"])
    mission, seconds = bench.buy(bench.model())
    auditions, calls = bench.purchase(mission)
    ours, buying = seconds - auditions, seconds_between(calls[0], calls[-1]) + CALL_SECONDS
    measured = f"{ours / plain:.2f}: {ours:.1f} s against {plain:.1f}; buying took {buying:.1f}"
    print_target("at most 1.15 times the script's time", measured, met=ours <= 1.15 * plain)
    tokens = sum(call["data"]["input_tokens"] + call["data"]["output_tokens"] for call in calls)
    theirs = bill["input_tokens"] + bill["output_tokens"]
    measured = f"{tokens / ROWS:.1f} against {theirs / ROWS:.1f}"
    print_target("no more tokens for each row of work", measured, met=tokens <= theirs)


def under_a_limit(bench: Bench) -> None:
    mission, _ = bench.buy(
        bench.model(requests_max=LIMIT_A_MINUTE // 60, window_seconds=1, limiter="bucket")
    )
    calls = [call for call in bench.purchase(mission)[1] if not call["data"]["failure"]]
    share = len(calls) / seconds_between(calls[0], calls[-1]) / (LIMIT_A_MINUTE // 60)
    print_target("at least 90% of the allowed rate", f"{share:.0%}", met=share >= 0.9)


def under_trouble(bench: Bench) -> None:
    model = bench.model(fails_every=20, outage_after=300, outage_seconds=60, filters_text=MARK)
    mission, seconds = bench.buy(model)
    blank = [row["text"] for row in bench.user.read("labelled.csv") if not row["label"]]
    met = blank == [text for text in bench.texts if MARK in text]
    print_target(
        "exactly the filtered rows are blank", f"{len(blank)}, in {seconds:.0f} s", met=met
    )
    reported = sum(
        parse_dollars(p["amount"]) for p in mission["payments"] if p["basis"] == "reported"
    )
    billed = bench.market.bill(model["id"])["micros"] - model["warming"]
    measured = (
        f"${format_dollars(reported)} and ${format_dollars(billed)}, of ${mission['spent']} spent"
    )
    print_target("the reported amounts equal the bill", measured, met=reported == billed)


def main(folder: Path) -> None:
    with running_market(folder / "market") as market:
        bench = Bench(market, folder)
        bench.user.run("fund", "1")  # The first command also creates the database.
        for part in (time_and_tokens, under_a_limit, under_trouble):
            part(bench)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
