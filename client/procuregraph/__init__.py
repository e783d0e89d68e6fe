"""The Python client of ProcureGraph. It knows only the gateway's HTTP API."""

from procuregraph.blocking import Client
from procuregraph.client import AsyncClient
from procuregraph.errors import ApiError, NotAccepted, ProcureGraphError, Unreachable
from procuregraph.files import Data, Result
from procuregraph.models import Approval, Dataset, Event, Listing, Mission, ModelCheck, Preview
from procuregraph.terms import Terms

__all__ = [
    "ApiError",
    "Approval",
    "AsyncClient",
    "Client",
    "Data",
    "Dataset",
    "Event",
    "Listing",
    "Mission",
    "ModelCheck",
    "NotAccepted",
    "Preview",
    "ProcureGraphError",
    "Result",
    "Terms",
    "Unreachable",
]
