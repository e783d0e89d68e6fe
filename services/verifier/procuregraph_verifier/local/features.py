"""Turns texts into vectors for the local model. Slow to import: only its worker should."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from procuregraph_shared import weights
from procuregraph_shared.weights import WeightsMissing as WeightsMissing

Vectors = NDArray[np.float32]

MOST_CHARACTERS = 2_000
MOST_TOKENS = 128
THREADS = 2


class Encoder:
    """Never downloads. Raises WeightsMissing, which says what to run."""

    def __init__(self) -> None:
        found = weights.find()
        # ONNX Runtime reports to its maker unless it is told this before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            found.network, options, providers=["CPUExecutionProvider"]
        )
        tokenizer = Tokenizer.from_file(found.tokenizer)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self.dimensions: int = len(self._vector(""))
        self.name: str = found.name()

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each text."""
        with ThreadPoolExecutor(THREADS) as pool:
            rows = list(pool.map(self._vector, texts))
        return np.array(rows, np.float32).reshape(len(texts), self.dimensions)

    def _vector(self, text: str) -> Vectors:
        # One text at a time: a quantised network scales by the largest value in its whole batch.
        ids = np.array([self._tokenizer.encode(text[:MOST_CHARACTERS]).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
