"""Runs the real `procuregraph` command, as a person in a folder of their own would."""

import asyncio
import csv
import json
import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from procuregraph_cli.local.home import Home
from procuregraph_cli.local.roster import Roster
from procuregraph_sandbox import tickets
from procuregraph_sandbox.catalogue import as_toml
from tests.support.databases import execute
from tests.support.market import Market
from tests.support.servers import LocalServer

COMMAND = [sys.executable, "-m", "procuregraph_cli"]
PROGRAMS = ("PROCUREGRAPH_ANVIL", "PROCUREGRAPH_POSTGRES", "PROCUREGRAPH_NATS_SERVER")
SENTENCE = "Label these tickets, at least 70% right, for under $20"
FILES = ("--data", "tickets.csv", "--answer-key", "known.csv")
BUY = ("buy", SENTENCE, *FILES, "--out", "labelled.csv")
_FIX_THE_SECRET = """
    CREATE FUNCTION fix_the_secret() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
        ALTER TABLE evidence.secret ALTER key SET DEFAULT 'tests';
    EXCEPTION WHEN invalid_schema_name OR undefined_table THEN NULL; END $$;
    CREATE EVENT TRIGGER fix_the_secret ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
        EXECUTE FUNCTION fix_the_secret()
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


class User:
    """Has tickets.csv and known.csv in `folder`, and a PROCUREGRAPH_HOME in `root`."""

    def __init__(self, folder, root, flags=(), **settings):
        self.folder, self.flags, self.home = folder, flags, Home(root, sandbox=True)
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name in PROGRAMS or not name.startswith("PROCUREGRAPH_")
        } | {"PROCUREGRAPH_HOME": str(root), **settings}
        rows = tickets.generate(360, seed=1)
        self.truth = dict(rows[300:])
        self.write("known.csv", ["text", "label"], rows[:300])
        self.write("tickets.csv", ["id", "text"], enumerate(self.truth))

    def write(self, name, header, rows):
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])

    def read(self, name):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def start(self, *arguments, stdin=subprocess.DEVNULL, **settings):
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments), *self.flags],
            cwd=self.folder,
            env=self.environment | settings,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    def finish(self, process, status=0):
        out, err = process.communicate()
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(process.args, status, out, err)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    @contextmanager
    def up(self, *flags):
        with self.start("up", *flags) as process:
            try:
                assert "is ready at" in process.stdout.readline(), process.stderr.read()
                self._fix_the_split()
                yield process
            finally:
                process.terminate()
                process.communicate()

    def _fix_the_split(self):
        """A fixed key gives the same scores on every run."""
        url = self.home.postgres(self.home.settings()).admin_url
        asyncio.run(execute(url, "UPDATE evidence.secret SET key = 'tests'"))

    def fix_the_first_split(self):
        """The same, for a command that starts and migrates its own stack: the database is left
        empty but for a trigger, which fixes the key as the migration creates it."""
        self.home.root.mkdir(mode=0o700)
        self.home.create_folders()
        postgres = self.home.postgres(self.home.prepare_settings())
        with closing(LocalServer(postgres)) as server:
            server.start()
            asyncio.run(execute(postgres.admin_url, _FIX_THE_SECRET))

    def end_stack(self):
        Roster.of(self.home).end("supervisor")
        Roster.of(self.home).end_all()

    @property
    def market(self):
        return Market(**self.home.market())

    def wallet(self):
        return self.market.balance(self.market.buyer_address)

    def vendor(self, switches=None, **offer):
        """A new x402 vendor, added to providers.toml."""
        entry = self.market.add_vendor(**offer)
        self.market.switch(entry["id"], **switches or {})
        with Path(self.folder, "providers.toml").open("a") as file:
            file.write(as_toml([entry]))
        return entry
