"""The typed Python functions for SQL functions."""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

from procuregraph_shared import procedures


def declared():
    for found in pkgutil.iter_modules(procedures.__path__):
        module = import_module(f"{procedures.__name__}.{found.name}")
        for name, function in vars(module).items():
            if found.name.endswith("_db") and hasattr(function, "__wrapped__"):
                schema = found.name.removesuffix("_db")
                yield f"{schema}.{name}", set(inspect.signature(function).parameters)


async def test_each_has_the_arguments_of_its_sql_function(unstarted):
    query = "SELECT pronamespace::regnamespace || '.' || proname, proargnames FROM pg_proc"
    in_sql = {name: set(arguments or ()) for name, arguments in await unstarted.db.fetch(query)}
    functions = dict(declared())
    assert "saga.book" in functions
    assert functions == {name: in_sql.get(name) for name in functions}


def test_no_service_calls_a_sql_function_by_a_string():
    sources = (Path(__file__).parents[2] / "services").rglob("*.py")
    assert [path.name for path in sources if re.search(r'\bcall\(\s*"', path.read_text())] == []
