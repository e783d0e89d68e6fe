"""An OpenAI-compatible server on loopback, whose answers a test writes."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import uvicorn
from fastapi import FastAPI, Request, Response

from tests.support.ports import free_port
from tests.support.waiting import eventually

KEY = "sk-test-" + "m" * 24
USAGE = {"prompt_tokens": 100, "completion_tokens": 7}


@dataclass
class AfterSilence:
    """An answer that waits, with the connection open, until the test sets `speak`."""

    answer: object


NEVER = AfterSilence(Response(status_code=400))


def completion(content, finish_reason="stop", refusal=None, usage=USAGE):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    body = {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage}
    return Response(json.dumps(body), media_type="application/json")


@dataclass
class Asked:
    role: str
    system: str
    question: dict
    body: dict
    headers: dict


@dataclass
class ModelServer:
    url: str
    requests: list = field(default_factory=list)
    answers: dict = field(default_factory=dict)
    speak: asyncio.Event = field(default_factory=asyncio.Event)
    """Ends every silence."""

    @property
    def settings(self):
        return {
            "PROCUREGRAPH_MODEL_URL": self.url,
            "PROCUREGRAPH_MODEL_NAME": "scripted",
            "PROCUREGRAPH_MODEL_KEY": KEY,
        }

    def answer(self, role, *answers):
        """Give these in turn, and the last one for ever. A role with none gets HTTP 400.

        Each is a JSON value, a `Response`, `AfterSilence`, or a function from the question to one.
        """
        self.answers[role] = list(answers)

    def asked(self, role):
        return [each for each in self.requests if each.role == role]

    async def complete(self, request: Request):
        body = await request.json()
        system, user = (message["content"] for message in body["messages"])
        question = json.loads(user.split("\n")[1])
        role = body["response_format"]["json_schema"]["name"]
        self.requests.append(Asked(role, system, question, body, dict(request.headers)))

        left = self.answers.get(role, [Response(status_code=400)])
        answer = left.pop(0) if len(left) > 1 else left[0]
        answer = answer(question) if callable(answer) and not _is_http(answer) else answer
        if isinstance(answer, AfterSilence):
            await self.speak.wait()
            answer = answer.answer
        return answer if _is_http(answer) else completion(json.dumps(answer))


def _is_http(answer):
    return isinstance(answer, Response)


@asynccontextmanager
async def model_server():
    port, app = free_port(), FastAPI()
    model = ModelServer(f"http://127.0.0.1:{port}/v1")
    app.post("/v1/chat/completions")(model.complete)
    config = uvicorn.Config(
        app, "127.0.0.1", port, lifespan="off", log_config=None, timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve())

    async def started():
        return server.started

    try:
        await eventually(started)
        yield model
    finally:
        model.speak.set()
        server.should_exit = True
        await serving
