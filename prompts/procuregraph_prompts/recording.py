"""Keeps a model's replies, to run an evaluation again with no model. That activates nothing."""

from dataclasses import asdict
from typing import Final

from procuregraph_prompts.wire import Model, Reply, Request
from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.runtime.ledger import digest


class Recording(Contract):
    model: str
    replies: dict[str, list[Reply]]
    """By the digest of the request, so a changed prompt finds none."""


class Recorder:
    def __init__(self, model: Model) -> None:
        self.model, self.name, self.source = model, model.name, model.source
        self.recording = Recording(model=model.name, replies={})

    async def complete(self, request: Request) -> Reply:
        reply = await self.model.complete(request)
        self.recording.replies.setdefault(digest(asdict(request)), []).append(reply)
        return reply


class Replay:
    source: Final = "recorded"

    def __init__(self, recording: Recording) -> None:
        self.name = recording.model
        self._left = {key: iter(replies) for key, replies in recording.replies.items()}

    async def complete(self, request: Request) -> Reply:
        replies = self._left.get(digest(asdict(request)), iter(()))
        return next(replies, Reply(failure="not_recorded"))
