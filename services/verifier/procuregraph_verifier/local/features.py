"""Turns texts into vectors for the local model. Slow to import: only its worker should.

A vector has two parts: what the text means, from a sentence encoder, and how it is spelt, from
hashed character n-grams. The fewer of a text's words the encoder knows, the more the second counts.
"""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from procuregraph_shared import weights
from procuregraph_shared.weights import WeightsMissing as WeightsMissing

Vectors = NDArray[np.float32]
Tokens = NDArray[np.int64]

MOST_CHARACTERS = 2_000
MOST_TOKENS = 128
MOST_DIMENSIONS = 768
BATCH_TOKENS = 512
THREADS = 2
LONGEST_NGRAM = 4
SPELLING_DIMENSIONS = 384
SPELLING_SHARES = (0.1, 0.9)  # The least and the most, of a vector's squared length.
# Varied texts, whose activations set the range that a quantised network rounds within.
CALIBRATION = (
    "",
    "Yes.",
    "Where is the parcel that I ordered on 3 March?",
    "Rain fell all night, and the river rose by two metres.",
    "ERROR 404: file_name.txt not found!",
    "Das Essen war gut, aber viel zu teuer.",
    "Привет, как дела?",
    "今天天气很好。",
)


class Encoder:
    """Never downloads. Raises WeightsMissing, which says what to run."""

    def __init__(self) -> None:
        found = weights.find()
        try:
            self._network = _Network(found)
        except ImportError as error:
            raise WeightsMissing(
                "The local model needs onnxruntime, which does not load here and has no build for "
                "Intel Macs. Run `pip install onnxruntime`, or go without --mix."
            ) from error
        except Exception as error:  # The three libraries' errors share no base class.
            raise WeightsMissing(
                f"The local model in {found.tokenizer.parent} does not load: {error}. Replace or "
                "delete that folder, then run `procuregraph doctor --install`."
            ) from error
        if self._network.dimensions > MOST_DIMENSIONS:
            raise WeightsMissing(
                f"{found.source} has {self._network.dimensions} dimensions. "
                f"Set {weights.SETTING} to a model with at most {MOST_DIMENSIONS}."
            )
        self.dimensions: int = min(self._network.dimensions + SPELLING_DIMENSIONS, MOST_DIMENSIONS)
        self.name: str = found.name()

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each text, whatever the other texts are."""
        clipped = [_clip(text) for text in texts]
        places = {text: place for place, text in enumerate(dict.fromkeys(clipped))}
        distinct = list(places)
        meaning, strangeness = self._network.encode(distinct)
        share = strangeness.clip(*SPELLING_SHARES)[:, None]
        vectors = np.zeros((len(distinct), self.dimensions), np.float32)
        vectors[:, : self._network.dimensions] = _unit(meaning) * np.sqrt(1 - share)
        # The two overlap only if the encoder is wide. Random signs keep them apart even then.
        vectors[:, -SPELLING_DIMENSIONS:] += spelling(distinct) * np.sqrt(share)
        return _unit(vectors)[[places[text] for text in clipped]]


def spelling(texts: Sequence[str]) -> Vectors:
    """Each distinct character n-gram adds 1 or -1 to a place that its hash picks."""
    vectors = np.zeros((len(texts), SPELLING_DIMENSIONS), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        # Clipped again, since one character can normalise to eighteen.
        words = unicodedata.normalize("NFKC", text).casefold()[:MOST_CHARACTERS].split()
        codes = np.frombuffer(f" {' '.join(words)} ".encode("utf-32-le"), "<u4").astype(np.uint64)
        by_length = [_scramble(codes)]
        for length in range(1, LONGEST_NGRAM):
            by_length.append(_scramble(by_length[-1][:-1] + codes[length:]))
        hashes = np.unique(np.concatenate(by_length)).view(np.int64)
        vector[:] = np.bincount(hashes % len(vector), np.sign(hashes), len(vector))
    return _unit(vectors)


def _scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    # Python's own hash differs between processes. The odd constant is 2**64 over the golden ratio.
    values = values * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(32))


def _clip(text: str) -> str:
    # JSON can carry half of a surrogate pair, which the tokenizer refuses.
    return text[:MOST_CHARACTERS].encode(errors="replace").decode()


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return unit


class _Network:
    """A sentence encoder in ONNX: the mean of its vectors for a text's tokens."""

    def __init__(self, found: weights.Weights) -> None:
        tokenizer = Tokenizer.from_file(found.tokenizer)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._strange = _strange_tokens(self._tokenizer.get_vocab())
        model = onnx.load(found.network)
        self._inputs = {each.name for each in model.graph.input}
        self._output = model.graph.output[0].name
        self._fix_scales(model)
        self._session = _session(model)
        _, self.dimensions = self._mean(np.array([self._tokens("Yes.")])).shape

    def encode(self, texts: Sequence[str]) -> tuple[Vectors, Vectors]:
        """Each text's vector, and the share of its tokens that are strange to the encoder."""
        tokens = [self._tokens(text) for text in texts]
        # The first and the last token are markers that every text has.
        strangeness = [self._strange[each[1:-1]].sum() / max(len(each) - 2, 1) for each in tokens]
        vectors = np.zeros((len(texts), self.dimensions), np.float32)

        def fill(rows: list[int]) -> None:
            vectors[rows] = self._mean(np.array([tokens[row] for row in rows]))

        # A batch for each thread: threads that share one wait for each other on a busy machine.
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(fill, _batches(tokens)))
        return vectors, np.array(strangeness, np.float32)

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text).ids

    def _mean(self, ids: Tokens) -> Vectors:
        (by_token,) = self._session.run([self._output], self._feed(ids, np.ones_like(ids)))
        mean: Vectors = by_token.mean(axis=1)
        return mean

    def _feed(self, ids: Tokens, mask: Tokens) -> dict[str, Tokens]:
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        return {name: value for name, value in feed.items() if name in self._inputs}

    def _fix_scales(self, model: onnx.ModelProto) -> None:
        """A quantised network scales by the extremes of each batch, so that a text's vector
        depends on its neighbours. This measures the scales once, and makes them constants."""
        graph = model.graph
        nodes = [node for node in graph.node if node.op_type == "DynamicQuantizeLinear"]
        if not (names := [name for node in nodes for name in node.output[1:]]):
            return
        tokens = [self._tokens(text) for text in CALIBRATION]
        ids, mask = np.zeros((2, len(tokens), max(map(len, tokens))), np.int64)
        for row, each in enumerate(tokens):
            ids[row, : len(each)], mask[row, : len(each)] = each, 1
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        values = _session(model).run(names, self._feed(ids, mask))
        del graph.output[-len(names) :]
        graph.initializer.extend(map(onnx.numpy_helper.from_array, values, names))
        for node in nodes:
            node.op_type = "QuantizeLinear"
            node.input.extend(node.output[1:])
            del node.output[1:]


def _strange_tokens(vocabulary: dict[str, int]) -> NDArray[np.bool_]:
    """By id, the tokens that an English vocabulary falls back on for words that it lacks."""
    strange = np.zeros(max(vocabulary.values()) + 1, np.bool_)
    # In a vocabulary for other scripts, such tokens are ordinary.
    if sum(map(str.isascii, vocabulary)) > 0.9 * len(vocabulary):
        for token, number in vocabulary.items():
            strange[number] = token == "[UNK]" or token.startswith("##") or not token.isascii()
    return strange


def _batches(tokens: Sequence[list[int]]) -> Iterator[list[int]]:
    """The rows of each batch. They are of one length, so no time goes on padding."""
    by_length = defaultdict(list)
    for row, each in enumerate(tokens):
        by_length[len(each)].append(row)
    for length, rows in by_length.items():
        size = BATCH_TOKENS // length
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


def _session(model: onnx.ModelProto) -> Any:
    # ONNX Runtime reports to its maker unless it is told this before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(),
        options,
        providers=["CPUExecutionProvider"],
        # Folding the fixed scales would hide the pattern that its fast integer product replaces.
        disabled_optimizers=["ConstantFolding"],
    )
