"""Finds and fetches the weights of the local model. Importing this loads no numerical library."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import platformdirs

SETTING = "PROCUREGRAPH_LOCAL_MODEL"
CACHE_SETTING = "PROCUREGRAPH_LOCAL_MODEL_CACHE"
DEFAULT = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER = "tokenizer.json"
# The first that a model has is used. The quantised form is the faster.
NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
CHECKSUMS = {
    DEFAULT: {
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        NETWORKS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    }
}
_ON_THE_HUB = re.compile(r"\w[\w.-]*/\w[\w.-]*(@\w[\w.-]*)?")


class WeightsMissing(Exception):
    """The model cannot be used. The message says what to do."""


@dataclass(frozen=True)
class Weights:
    source: str
    tokenizer: Path
    network: Path

    def name(self) -> str:
        """With a digest of the files, since a folder or a branch can change under one name."""
        both = _checksum(self.tokenizer) + _checksum(self.network)
        return f"{self.source} sha256:{hashlib.sha256(both.encode()).hexdigest()[:12]}"


def chosen() -> str:
    """A model on the hub, as `owner/name` or `owner/name@revision`, or else a folder."""
    return os.environ.get(SETTING) or DEFAULT


def is_on_the_hub(model: str) -> bool:
    return bool(_ON_THE_HUB.fullmatch(model)) and not Path(model).is_dir()


def settings(user: Mapping[str, str]) -> dict[str, str]:
    """The user's two settings, in a form that means the same in any working directory."""
    return {
        name: value
        if name == SETTING and is_on_the_hub(value)
        else str(Path(value).expanduser().absolute())
        for name in (SETTING, CACHE_SETTING)
        if (value := user.get(name))
    }


def cache() -> Path:
    if folder := os.environ.get(CACHE_SETTING):
        return Path(folder).expanduser()
    return platformdirs.user_data_path("procuregraph-tools") / "models"


def find() -> Weights:
    """Never uses the network."""
    model = chosen()
    folder = _folder(model)
    networks = [folder / name for name in NETWORKS if (folder / name).is_file()]
    if networks and (folder / TOKENIZER).is_file():
        source = model if is_on_the_hub(model) else folder.name
        return Weights(source, folder / TOKENIZER, networks[0])
    if is_on_the_hub(model):
        raise WeightsMissing(
            f"The local model {model.partition('@')[0]} is not downloaded. "
            "Run `procuregraph doctor --install`."
        )
    raise WeightsMissing(
        f"{SETTING} names the folder {folder}, which must hold {TOKENIZER} and model.onnx. "
        "Correct it, or unset it and run `procuregraph doctor --install`."
    )


def is_installed() -> bool:
    try:
        find()
    except WeightsMissing:
        return False
    return True


def install() -> Weights:
    """Downloads the chosen model if it is missing, with a progress bar."""
    model = chosen()
    if is_on_the_hub(model) and not is_installed():
        try:
            _install(model, _folder(model))
        except WeightsMissing:
            raise
        except Exception as error:  # The hub's client lets its HTTP library's errors through.
            raise WeightsMissing(
                f"The local model {model.partition('@')[0]} could not be downloaded "
                f"({type(error).__name__}). Run `procuregraph doctor --install` again, "
                f"or set {SETTING} to a folder that holds it."
            ) from error
    return find()


def _install(model: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place when whole, so that a kill leaves nothing that looks installed.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        staged = Path(scratch, "model")
        _download(model, staged)
        for name, expected in CHECKSUMS.get(model, {}).items():
            if _checksum(staged / name) != expected:
                raise WeightsMissing(
                    f"The download of {name} has the wrong checksum. "
                    "Run `procuregraph doctor --install` again."
                )
        shutil.rmtree(staged / ".cache", ignore_errors=True)
        if not is_installed():  # Another process may have been quicker.
            shutil.rmtree(folder, ignore_errors=True)
            staged.rename(folder)


def _download(model: str, folder: Path) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, model_info  # Slow to import, and seldom needed.

    repository, _, revision = model.partition("@")
    # Unlike a download, this is not retried, so a machine with no network soon knows.
    found = model_info(repository, revision=revision or None, timeout=30)
    files = {file.rfilename for file in found.siblings or ()}
    networks = [name for name in NETWORKS if name in files]
    if not networks or TOKENIZER not in files:
        raise WeightsMissing(
            f"{repository} lacks {TOKENIZER} or onnx/model.onnx. "
            f"Set {SETTING} to a sentence encoder in ONNX."
        )
    for name in (TOKENIZER, networks[0]):
        hf_hub_download(repository, name, revision=found.sha, local_dir=folder)


def _folder(model: str) -> Path:
    if is_on_the_hub(model):
        return cache() / model.replace("/", "--")
    return Path(model).expanduser().absolute()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


if __name__ == "__main__":  # For the image, which needs none of what else `doctor` installs.
    try:
        print(install().name())
    except WeightsMissing as missing:
        raise SystemExit(missing) from None
