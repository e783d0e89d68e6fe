"""The `labels` API: how rows become a request, and a reply becomes labels."""

import hashlib
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import orjson

from procuregraph_shared.grading import label_key

REMARKS_CHARS_MAX = 4000


@dataclass(frozen=True)
class Request:
    item_ids: list[str]
    body: bytes = field(repr=False)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.body).hexdigest()


@dataclass(frozen=True)
class Answers:
    labels: list[str | None]
    """The buyer's own spelling for each item, so a provider's text never reaches a result."""
    remarks: str
    """Everything else that the provider said."""


class LabelsApi:
    def __init__(
        self, instructions: str, labels: list[str], examples: list[dict[str, str]]
    ) -> None:
        self._labels = {label_key(label): label for label in labels}
        self._task = {
            "instructions": instructions,
            "labels": labels,
            "examples": orjson.Fragment(orjson.dumps(examples)),
        }

    def encode(self, reservation_id: UUID, number: int, texts: list[str]) -> Request:
        """The same call always encodes to the same bytes. An id tells nothing of its row."""
        ids = [
            hashlib.sha256(f"{reservation_id}:{number}:{position}".encode()).hexdigest()[:16]
            for position in range(len(texts))
        ]
        items = [{"id": id, "text": text} for id, text in zip(ids, texts, strict=True)]
        return Request(ids, orjson.dumps({**self._task, "items": items}))

    def decode(self, request: Request, body: bytes) -> Answers | None:
        """None if the reply answers none of the request's items."""
        try:
            reply = orjson.loads(body)
        except orjson.JSONDecodeError:
            return None
        if not isinstance(reply, dict) or not isinstance(reply.get("results"), list):
            return None
        given: dict[str, str | None] = {}
        others: list[Any] = [value for key, value in reply.items() if key != "results"]
        for result in reply["results"]:
            if not isinstance(result, dict) or not isinstance(id := result.pop("id", None), str):
                continue
            answer = result.pop("label", None)
            label = self._match(answer)
            # Two different answers to one item are no answer.
            given[id] = label if given.get(id, label) == label else None
            others += [*result.values(), *([] if label else [answer])]
        if given.keys().isdisjoint(request.item_ids):
            return None
        texts = dict.fromkeys(
            str(other) for other in others if isinstance(other, str | list | dict)
        )
        remarks = "\n".join(texts)[:REMARKS_CHARS_MAX]
        return Answers([given.get(id) for id in request.item_ids], remarks)

    def _match(self, answer: object) -> str | None:
        usable = type(answer) in (str, int, bool) and len(str(answer)) < 1000
        return self._labels.get(label_key(str(answer))) if usable else None
