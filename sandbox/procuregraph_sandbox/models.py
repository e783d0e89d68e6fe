"""The classifiers behind an OpenAI-compatible endpoint, with OpenRouter's prices in its list."""

import asyncio
import json
import re
import time
import uuid
from decimal import Decimal
from functools import cache
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel, Field, TypeAdapter

from procuregraph_sandbox import tickets
from procuregraph_sandbox.catalogue import Offer, total
from procuregraph_sandbox.labelling import Example, Item, Job
from procuregraph_sandbox.switches import Switches
from procuregraph_sandbox.vendor import Vendor

PRETRAINING_ROWS = 600
PRETRAINING_SEED = 7919

_TOKEN = re.compile(r"\s*(?:\w{1,6}|[^\w\s]{1,3})")
_TEXTS = TypeAdapter(dict[int, str])


class Message(BaseModel):
    role: str
    content: str


class Chat(BaseModel):
    model: str
    messages: list[Message] = Field(min_length=1)
    response_format: dict[str, Any] = {}
    max_tokens: int | None = None
    max_completion_tokens: int | None = None


class ChatJob(Job):
    pairs: bool
    """Each result is `[1, "a"]`, and not an object."""
    prompt_tokens: int
    tokens_max: int


class Model(Vendor):
    def read(self, body: bytes) -> Job:
        """It is no language model: it needs numbered texts, and a list of labels."""
        chat = Chat.model_validate_json(body)
        try:
            schema = chat.response_format.get("json_schema", {}).get("schema", {})
            row = schema.get("properties", {}).get("results", {}).get("items")
            pairs = not (isinstance(row, dict) and "properties" in row)
            labels = _listed_labels(chat) if pairs else row["properties"]["label"]["enum"]
            *shown, asked = [each.content for each in chat.messages if each.role != "system"]
            examples = [
                Example(text=_TEXTS.validate_json(texts)[number], label=label)
                for texts, answer in zip(shown[::2], shown[1::2], strict=True)
                for result in json.loads(answer)["results"]
                for number, label in [result if pairs else (result["id"], result["label"])]
            ]
            items = [Item(id=str(n), text=text) for n, text in _TEXTS.validate_json(asked).items()]
        except (AttributeError, LookupError, TypeError, ValueError):
            raise HTTPException(400, "This model answers only requests to label texts.") from None
        prompt = "".join(each.content for each in chat.messages)
        prompt += json.dumps(schema) if schema else ""
        return ChatJob(
            labels=labels,
            examples=examples,
            items=items,
            pairs=pairs,
            prompt_tokens=len(_TOKEN.findall(prompt)),
            tokens_max=chat.max_completion_tokens or chat.max_tokens or 4096,
        )

    def lessons(self, job: Job) -> list[Example]:
        return [*_pretraining(), *job.examples]

    def amount(self, job: Job, switches: Switches) -> int:
        """Over x402 it is paid before it writes, so it charges for all that it may write."""
        assert isinstance(job, ChatJob)
        if self.offer.per_call or switches.price:
            return total(switches.price or self.offer.price, 1)
        return total(f"{self._dollars(job.prompt_tokens, job.tokens_max):f}", 1)

    async def answer(self, job: Job, switches: Switches) -> dict[str, Any]:
        assert isinstance(job, ChatJob)
        message: dict[str, Any] = {"role": "assistant", "content": None, "refusal": None}
        banned = switches.refuses_text and any(switches.refuses_text in i.text for i in job.items)
        if switches.fault == "refuses" or banned:
            await asyncio.sleep(switches.delay)
            message["refusal"] = "I'm sorry, but I can't help with that."
            written, finish = len(_TOKEN.findall(message["refusal"])), "stop"
        else:
            reply = await super().answer(job, switches)
            reply["results"] = [each | {"id": int(each["id"])} for each in reply["results"]]
            if job.pairs:
                reply["results"] = [[each["id"], each["label"]] for each in reply["results"]]
            tokens = _TOKEN.findall(json.dumps(reply, separators=(",", ":")))
            written = min(job.tokens_max, len(tokens) // (2 if switches.fault == "cut_off" else 1))
            message["content"] = "".join(tokens[:written])
            finish = "length" if written < len(tokens) else "stop"
        completion = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self.offer.model_name,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        }
        if switches.fault == "no_usage":
            return completion
        return completion | {"usage": self._usage(job.prompt_tokens, written, switches)}

    def _usage(self, read: int, written: int, switches: Switches) -> dict[str, Any]:
        self.bill.append(total(switches.reports_cost or f"{self._dollars(read, written):f}", 1))
        counts = {"prompt_tokens": read, "completion_tokens": written}
        cost = {"cost": float(switches.reports_cost)} if switches.reports_cost else {}
        return {**counts, "total_tokens": read + written, **cost}

    def _dollars(self, read: int, written: int) -> Decimal:
        input_price, output_price = _per_token(self.offer)
        return input_price * read + output_price * written


def _listed_labels(chat: Chat) -> Any:
    system = "\n".join(each.content for each in chat.messages if each.role == "system")
    lines = [line for line in system.split("\n") if line.startswith("Labels: ")]
    return json.loads(lines[-1].removeprefix("Labels: "))


def model_card(offer: Offer) -> dict[str, Any]:
    prompt, completion = _per_token(offer)
    pricing = {"prompt": f"{prompt:f}", "completion": f"{completion:f}"}
    card = {"id": offer.model_name, "object": "model", "created": 0, "owned_by": "sandbox"}
    return card | {"pricing": pricing}


def _per_token(offer: Offer) -> tuple[Decimal, Decimal]:
    return Decimal(offer.input_price).scaleb(-6), Decimal(offer.output_price).scaleb(-6)


@cache
def _pretraining() -> list[Example]:
    rows = tickets.generate(PRETRAINING_ROWS, PRETRAINING_SEED)
    return [Example(text=text, label=label) for text, label in rows]
