from fastapi import APIRouter, Request

from procuregraph_gateway.auth import Buyer
from procuregraph_gateway.datasets import Dataset, store_dataset
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.uploads import FILE_BODY, uploaded

router = APIRouter(prefix="/api/datasets", tags=["datasets"])


@router.post("", status_code=201, openapi_extra=FILE_BODY)
async def upload_dataset(request: Request, gateway: TheGateway, caller: Buyer) -> Dataset:
    """Store a file. Uploading the same file again gives the same id."""
    async with gateway.uploads.turn(), uploaded(request) as (name, file):
        return await store_dataset(gateway.db, caller.agent or "", name, file)
