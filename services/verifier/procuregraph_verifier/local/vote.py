"""Weighs the local model's scores and the providers' answers into one answer and its confidence.

It is a conditional logit. Its few weights are fitted on the steering rows, so a source counts for
what it adds to the others, and a stated confidence for as much as it has been worth.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np

from procuregraph_verifier.local.ridge import Floats, Ints

NO_ANSWER = -1
STEPS = 12
PRIOR_SPREAD = 2
SURENESS_MAX = 0.98


class Heard(NamedTuple):
    """One provider's answers, by row."""

    labels: Ints
    confidences: Floats
    """As it stated them, or NaN."""

    def of(self, rows: Ints | slice) -> "Heard":
        return Heard(self.labels[rows], self.confidences[rows])


class Votes(NamedTuple):
    labels: Ints
    confidences: Floats


@dataclass(frozen=True)
class Vote:
    local: float
    providers: dict[str, tuple[float, float, float]]
    """Each one's weight, that of its stated log-odds, and their usual value."""
    may_overrule: bool
    """The local model can outvote a provider. That serves accuracy, and loses a rare label."""

    @classmethod
    def fit(
        cls, scores: Floats, heard: Mapping[str, Heard], truth: Ints, may_overrule: bool
    ) -> "Vote":
        label_count = scores.shape[1]
        spread = float(np.ptp(scores, axis=1).mean()) or 1
        terms, prior, usual = [scores / spread], [0.0], {}
        for name, each in heard.items():
            stated = each.confidences[~np.isnan(each.confidences)]
            usual[name] = float(_log_odds(stated).mean()) if len(stated) else 0
            marks = (each.labels[:, None] == np.arange(label_count)).astype(np.float32)
            terms += [
                marks,
                marks * np.nan_to_num(_log_odds(each.confidences) - usual[name])[:, None],
            ]
            prior += [1 + log(label_count) / 2, 0]
        local, *others = _likeliest(np.stack(terms, axis=2), truth, np.array(prior))
        weights = zip(heard, others[::2], others[1::2], strict=True)
        providers = {name: (own, max(0, stated), usual[name]) for name, own, stated in weights}
        return cls(max(0, local) / spread, providers, may_overrule)

    def __call__(self, scores: Floats, heard: Mapping[str, Heard]) -> Votes:
        said = np.zeros_like(scores)
        for name, each in heard.items():
            own, of_stated, usual = self.providers[name]
            rows = np.flatnonzero(each.labels != NO_ANSWER)
            stated = np.nan_to_num(_log_odds(each.confidences[rows]) - usual)
            said[rows, each.labels[rows]] += np.maximum(0.01, own + of_stated * stated)
        # The scores break ties even where they have been found to be worth nothing.
        whole = said + scores * np.float32(self.local + 1e-4)
        labels = whole.argmax(axis=1)
        if not self.may_overrule:
            labels = np.where(said.any(axis=1), said.argmax(axis=1), labels)
        return Votes(labels, _softmax(whole)[np.arange(len(labels)), labels])


def _likeliest(terms: Floats, truth: Ints, prior: np.ndarray) -> list[float]:
    """By Newton's method, with steps short enough not to overshoot."""
    weights, precision = prior.copy(), np.eye(len(prior)) / PRIOR_SPREAD**2
    of_truth = terms[np.arange(len(truth)), truth].sum(axis=0)
    flat = terms.reshape(-1, len(prior))
    for _ in range(STEPS):
        chances = _softmax(terms @ weights.astype(np.float32))
        weighted = terms * chances[:, :, None]
        means = weighted.sum(axis=1)
        slope = of_truth - means.sum(axis=0) - precision @ (weights - prior)
        curve = weighted.reshape(flat.shape).T @ flat - means.T @ means + precision
        step = np.linalg.solve(curve, slope)
        weights += step / max(1, np.abs(step).max() / PRIOR_SPREAD)
    return [float(weight) for weight in weights]


def _softmax(values: Floats) -> Floats:
    powers: Floats = np.exp(values - values.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


def _log_odds(confidences: Floats) -> Floats:
    sure = np.clip(confidences, 1 - SURENESS_MAX, SURENESS_MAX)
    odds: Floats = np.log(sure / (1 - sure)).astype(np.float32)
    return odds
