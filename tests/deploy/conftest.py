import json

import pytest
from click.testing import CliRunner

from procuregraph_cli.deployment import certificates
from procuregraph_cli.main import main
from tests.deploy.rehearsal import open_rehearsal
from tests.deploy.tls_postgres import MANAGER

pytest.register_assert_rewrite("tests.faults.purchases")


class SecretsFolder:
    """Runs `procuregraph secrets` as an operator would."""

    def __init__(self, path):
        self.path = path
        self.database_authority = certificates.new_authority()

    def generate(self, *arguments, status=0, **settings):
        if settings:
            self.path.mkdir(exist_ok=True)
            lines = [f"{name} = {json.dumps(value)}\n" for name, value in settings.items()]
            (self.path / "settings.toml").write_text("".join(lines))
        result = CliRunner().invoke(main, ["secrets", *arguments, "--dir", str(self.path)])
        assert result.exit_code == status, result.output
        return result.output

    def for_production(self, *arguments, **settings):
        self.path.mkdir(exist_ok=True)
        (self.path / "database-ca.pem").write_text(self.database_authority.certificate)
        admin_url = f"postgresql://{MANAGER}@db.example:5432/procuregraph"
        settings = {"PROCUREGRAPH_ADMIN_DATABASE_URL": admin_url} | settings
        return self.generate("kubernetes", *arguments, **settings)

    def for_overlay(self, overlay):
        if overlay == "production":
            self.for_production()
        else:
            self.generate("kubernetes", "--sandbox")

    def entries(self):
        return json.loads((self.path / "keyring.json").read_text())["entries"]


@pytest.fixture
def secrets(tmp_path):
    return SecretsFolder(tmp_path / "secrets")


@pytest.fixture
def rehearsal(tmp_path):
    with open_rehearsal(tmp_path / "containers") as rehearsal:
        yield rehearsal
