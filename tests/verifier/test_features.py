import subprocess
import sys

import numpy as np
import pytest

from procuregraph_shared import weights
from procuregraph_verifier.local import features
from procuregraph_verifier.local.features import Encoder, WeightsMissing

ODD = ["", " \n", "\0", "half a pair \ud83d", "😀", "\ufdfa" * 100_000, "word " * 20_000]


@pytest.fixture(scope="module")
def encoder():
    if not weights.is_installed():
        pytest.skip("The local model is not installed. Run `make setup`.")
    return Encoder()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.delenv(weights.SETTING, raising=False)
    monkeypatch.setenv(weights.CACHE_SETTING, str(tmp_path))
    return tmp_path


def fill(folder):
    (folder / "onnx").mkdir(parents=True)
    for name in (weights.TOKENIZER, weights.NETWORKS[0]):
        (folder / name).write_text("damaged")


@pytest.mark.parametrize("texts", [[], ODD], ids=["none", "odd"])
def test_any_text_gets_a_row_of_length_one(encoder, texts):
    vectors = encoder.encode(texts)
    assert vectors.shape == (len(texts), encoder.dimensions)
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_a_vector_does_not_depend_on_the_other_texts(encoder):
    # Several have one length, and so share a batch.
    texts = ["my card is lost", "the sun is hot", "what ? ! $", "my card is lost", "no", *ODD]
    alone = np.vstack([encoder.encode([text]) for text in texts])
    assert np.allclose(encoder.encode(texts), alone, atol=1e-5)


@pytest.mark.parametrize(
    "texts",
    [
        ["I lost my card", "My Visa has gone missing", "I love my car"],
        ["บัตรของฉันหาย", "ฉันทำบัตรหายเมื่อวาน", "พรุ่งนี้ฝนจะตกไหม"],  # All one token to the encoder.
    ],
    ids=["by meaning", "by spelling"],
)
def test_like_texts_lie_closer(encoder, texts):
    text, like, unlike = encoder.encode(texts)
    assert text @ like > text @ unlike + 0.05


def test_spelling_is_the_same_in_every_process():
    probe = f"from {features.__name__} import spelling; print(spelling(['Straße 12']).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", probe], text=True)
    assert printed.strip() == str(features.spelling(["STRASSE  12"]).tolist())


def test_a_users_folder_gives_the_same_vectors(encoder, tmp_path, monkeypatch):
    found = weights.find()
    (tmp_path / "model.onnx").symlink_to(found.network)
    (tmp_path / "tokenizer.json").symlink_to(found.tokenizer)
    monkeypatch.setenv(weights.SETTING, str(tmp_path))
    own = Encoder()
    assert np.array_equal(own.encode(["hello"]), encoder.encode(["hello"]))
    assert own.name == f"{tmp_path.name} {encoder.name.split()[-1]}"


def test_missing_weights_are_not_fetched_and_the_remedy_is_named(empty_cache):
    with pytest.raises(WeightsMissing, match="procuregraph doctor --install"):
        Encoder()
    assert list(empty_cache.iterdir()) == []


def test_a_folder_without_a_model_or_with_a_damaged_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(weights.SETTING, str(tmp_path))
    with pytest.raises(WeightsMissing, match=r"must hold tokenizer\.json"):
        Encoder()
    fill(tmp_path)
    with pytest.raises(WeightsMissing, match="does not load"):
        Encoder()


def test_a_download_with_the_wrong_checksum_is_not_kept(empty_cache, monkeypatch):
    monkeypatch.setattr(weights, "_download", lambda model, folder: fill(folder))
    with pytest.raises(WeightsMissing, match="wrong checksum"):
        weights.install()
    assert list(empty_cache.iterdir()) == []


def test_another_model_of_the_hub_is_installed_beside_the_default(empty_cache, monkeypatch):
    monkeypatch.setattr(weights, "_download", lambda model, folder: fill(folder))
    monkeypatch.setenv(weights.SETTING, "acme/many-languages@v2")
    assert weights.install().name().startswith("acme/many-languages@v2 sha256:")
    monkeypatch.delenv(weights.SETTING)
    assert not weights.is_installed()


def test_starting_loads_none_of_the_models_libraries():
    heavy = {"numpy", "onnx", "onnxruntime", "tokenizers", "huggingface_hub"}
    probe = (
        "import sys, procuregraph_cli.commands.doctor, procuregraph_verifier.service; "
        f"print(sorted({heavy} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "[]"
