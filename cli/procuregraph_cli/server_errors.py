"""Plain messages for what can keep a service or a migration from starting."""

from collections.abc import Iterator
from contextlib import contextmanager

import asyncpg
from pydantic import ValidationError

from procuregraph_cli.commands import BadInput, Failed
from procuregraph_cli.services import MissingSetting
from procuregraph_prompts.pins import BrokenPin
from procuregraph_shared.contracts.base import explain
from procuregraph_shared.runtime.broker import BrokerError
from procuregraph_shared.runtime.http import CannotListen
from procuregraph_shared.runtime.migrate import MigrationError
from procuregraph_shared.runtime.otlp import BadOtelSetting
from procuregraph_shared.runtime.store import OtherTopology


@contextmanager
def explained() -> Iterator[None]:
    try:
        try:
            yield
        except ExceptionGroup as group:
            first: Exception = group
            while isinstance(first, ExceptionGroup):
                first = first.exceptions[0]
            raise first from None
    except ValidationError as error:
        raise BadInput(f"A PROCUREGRAPH_ setting is wrong. {explain(error.errors())}") from None
    except (MissingSetting, BadOtelSetting) as error:
        raise BadInput(str(error)) from None
    except (BrokenPin, BrokerError, CannotListen) as error:
        raise Failed(str(error)) from None
    except MigrationError as error:
        raise Failed(f"Nothing was changed: {error}.") from None
    except OtherTopology as error:
        raise Failed(
            f"Not started: {error}. Give every service the same version and plugins, "
            "and run `procuregraph migrate` with them."
        ) from None
    except (OSError, asyncpg.PostgresError, asyncpg.ClientConfigurationError) as error:
        raise Failed(f"PostgreSQL could not be used: {error}") from None
