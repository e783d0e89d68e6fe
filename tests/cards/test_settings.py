import subprocess
import sys

import pytest
from pydantic import ValidationError

from procuregraph_saga.cards import CardSettings, Refused, open_issuer

LOOPBACK = "http://127.0.0.1:1"


@pytest.mark.parametrize(
    "given, named",
    [
        ({"issuer": "lithic"}, "set PROCUREGRAPH_CARD_BASE_URL"),
        ({"issuer": "lithic", "base_url": LOOPBACK, "api_key": ""}, "PROCUREGRAPH_CARD_API_KEY"),
        ({"issuer": "lithic", "base_url": "http://issuer.invalid"}, "https"),
        ({"issuer": "rain", "base_url": LOOPBACK}, "PROCUREGRAPH_CARD_RAIN_USER_ID"),
    ],
)
def test_incomplete_settings_name_the_remedy_and_not_the_key(given, named):
    with pytest.raises(ValidationError, match=named) as error:
        CardSettings(**{"api_key": "hunter2"} | given)
    assert "hunter2" not in str(error.value)


async def test_opening_needs_an_issuer_and_a_real_public_key():
    rain = CardSettings(
        issuer="rain", base_url=LOOPBACK, api_key="k", rain_user_id="u", rain_public_key="key.pem"
    )
    for settings, named in ((CardSettings(), "CARD_ISSUER"), (rain, "RAIN_PUBLIC_KEY")):
        with pytest.raises(Refused, match=named):
            async with open_issuer(settings):
                pass


def test_lithics_sdk_is_not_loaded_unless_configured():
    modules = "procuregraph_saga.cards.checkout, procuregraph_saga.cards.rain"
    modules += ", procuregraph_gateway.webhook_signatures, procuregraph_sandbox.cards"
    code = f"import sys, {modules}; sys.exit('lithic' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
