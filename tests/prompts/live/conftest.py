"""A real model on loopback. What it needs is installed in the user's cache on first use."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from platformdirs import user_cache_path

from tests.support.ports import free_port

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = user_cache_path("procuregraph") / "models"


def run(*command):
    subprocess.run(command, check=True)


def llama_server():
    installed = CACHE / "llama" / "bin" / "llama-server"
    if program := shutil.which("llama-server") or shutil.which(installed):
        return program
    if not shutil.which("micromamba"):
        pytest.exit("Put llama.cpp's llama-server on PATH, or micromamba to install it with.", 2)
    run(
        "micromamba",
        "create",
        "-yq",
        "-p",
        CACHE / "llama",
        "-c",
        "conda-forge",
        "llama.cpp=*=cpu*",
    )
    return installed


def weights():
    file, tools = CACHE / f"{Path(MODEL).name}.gguf", CACHE / "tools"
    if not file.exists():
        python, partial = tools / "bin" / "python", file.with_suffix(".part")
        run(sys.executable, "-m", "venv", tools)
        libraries = ("gguf", "huggingface_hub", "ml_dtypes", "safetensors")
        run(python, "-m", "pip", "install", "--quiet", *libraries)
        run(python, Path(__file__).with_name("to_gguf.py"), MODEL, partial)
        partial.rename(file)
    return file


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    """The server's base address."""
    port, log = free_port(), tmp_path_factory.mktemp("llama") / "log"
    command = [llama_server(), "--model", weights(), "--alias", MODEL, "--ctx-size", "4096"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--threads", "1", "--parallel", "1"]
    url = f"http://127.0.0.1:{port}/v1"
    one_thread = os.environ | {"MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=one_thread) as server,
    ):
        try:
            while not answers(url):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield url
        finally:
            server.terminate()


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False


@pytest.fixture
def real_model(llama, monkeypatch):
    """Switches the roles on. List it before `product`."""
    monkeypatch.setenv("PROCUREGRAPH_MODEL_URL", llama)
    monkeypatch.setenv("PROCUREGRAPH_MODEL_NAME", MODEL)
    monkeypatch.setenv("PROCUREGRAPH_MODEL_SECONDS", "100")
    monkeypatch.delenv("PROCUREGRAPH_MODEL_KEY", raising=False)
    return MODEL
