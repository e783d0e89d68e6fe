"""Provider APIs. Each only encodes requests and decodes replies; the rails do the sending."""

from procuregraph_saga.apis.api import Answers, Api, Request, Task
from procuregraph_saga.apis.chat import ChatApi
from procuregraph_saga.apis.labels import LabelsApi
from procuregraph_saga.apis.mapped import MappedApi
from procuregraph_shared.catalogue import Provider

__all__ = ["Answers", "Api", "Request", "Task", "api_for"]


def api_for(provider: Provider, task: Task) -> Api:
    if provider.shape:
        return MappedApi(task, provider.shape)
    return ChatApi(task, provider) if provider.api == "openai" else LabelsApi(task)
