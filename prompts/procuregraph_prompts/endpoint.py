"""An OpenAI-compatible server. Only this module imports the SDK, and only if a model is set."""

import ssl
from functools import cache
from typing import Annotated, Final

import httpx2
import openai
from pydantic import BaseModel, Field, ValidationError

from procuregraph_prompts.settings import ModelSettings
from procuregraph_prompts.wire import Reply, Request

REPLY_BYTES_MAX = 256 * 1024

_NOT_FROM_THE_ENVIRONMENT = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}

_Count = Annotated[int, Field(ge=0, lt=10**9)]


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: _Count = 0
    completion_tokens: _Count = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@cache
def _trust() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class Endpoint:
    source: Final = "live"

    def __init__(self, settings: ModelSettings) -> None:
        if not settings.url:
            raise ValueError("with no address, the SDK would choose a host of its own")
        self.settings = settings
        self.name = settings.name

    async def complete(self, request: Request) -> Reply:
        try:
            return _read(await self._post(request))
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after", "")
            return Reply(
                failure=f"http_{error.status_code}",
                retry_after_seconds=int(wait) if wait.isdecimal() and len(wait) < 7 else None,
            )
        except (openai.APIConnectionError, httpx2.HTTPError):
            return Reply(failure="unreachable")
        except ValidationError:
            return Reply(failure="not_a_completion")

    async def _post(self, request: Request) -> bytes:
        key = self.settings.key
        client = openai.AsyncOpenAI(
            base_url=self.settings.url,
            # Left out, the SDK would send OPENAI_API_KEY to whichever server this is.
            api_key=key.get_secret_value().strip() if key else "none",
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, verify=_trust()),
        )
        body = b""
        async with (
            client,
            client.chat.completions.with_streaming_response.create(
                model=self.name,
                messages=[
                    {"role": "system", "content": request.system},
                    {"role": "user", "content": request.user},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": request.role, "schema": request.schema, "strict": True},
                },
                max_completion_tokens=request.tokens_max,
                temperature=0,
                extra_headers=_NOT_FROM_THE_ENVIRONMENT,
            ) as response,
        ):
            async for chunk in response.iter_bytes():
                body += chunk
                if len(body) > REPLY_BYTES_MAX:
                    return b""
        return body


def _read(body: bytes) -> Reply:
    completion = _Completion.model_validate_json(body)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    failure = {"length": "cut_off", "content_filter": "refused"}.get(choice.finish_reason or "")
    return Reply(
        content=choice.message.content or "",
        failure="refused" if choice.message.refusal else failure,
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
    )
