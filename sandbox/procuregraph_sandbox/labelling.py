"""The `labels` API's request, and the classifiers that answer it. No payment happens here."""

import asyncio
import hashlib
import json
from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field

from procuregraph_sandbox import tickets

Strength = Literal["weak", "fair", "good", "best"]
Classifier = Callable[[list[str]], list[str]]

# Cheaper vendors read only the start of a text.
WORDS_READ: dict[Strength, int] = {"weak": 12, "fair": 12, "good": 16, "best": 1000}
EXAMPLES_WANTED: dict[Strength, int] = {"weak": 1800, "fair": 2400, "good": 1800, "best": 10_000}
MODELS_KEPT = 16
STUDIED_ROWS, STUDIED_SEED = 1000, 99


class Example(BaseModel):
    text: str
    label: str


class Item(BaseModel):
    id: str
    text: str


class Job(BaseModel):
    instructions: str = ""
    labels: list[str] = Field(min_length=1)
    examples: list[Example] = []
    items: list[Item] = Field(min_length=1)


class Labeller:
    """Labels items with a model fitted on the job's own examples.

    A hosted model knows more than its buyer does. To stand in for one, a vendor has also studied
    other generated tickets, for a job with their fine labels and for no other.
    """

    def __init__(self) -> None:
        self._models: OrderedDict[bytes, asyncio.Future[Classifier]] = OrderedDict()
        # Fitting has its own threads, so that it never keeps a settlement waiting. liblinear
        # has one random generator per process, so only a lone fit is repeatable.
        self._fitting = ThreadPoolExecutor(1)

    def warm_up(self) -> None:
        """Import scikit-learn in the background, ahead of the first job."""
        self._fitting.submit(_pipeline, "best")

    async def label(self, strength: Strength, job: Job) -> list[str]:
        """One label for each item, in order."""
        classify = await self.learn(strength, job)
        return await asyncio.to_thread(classify, [item.text for item in job.items])

    async def learn(self, strength: Strength, job: Job) -> Classifier:
        allowed = set(job.labels)
        rows = [(row.text, row.label) for row in job.examples if row.label in allowed]
        if allowed.issubset(tickets.FINE_LABELS):
            rows += [row for row in _studied() if row[1] in allowed]
        # With no examples, the labels' own names are all there is to go on.
        rows = rows or [(label.replace("_", " "), label) for label in job.labels]
        key = hashlib.sha256(json.dumps([strength, rows]).encode()).digest()
        if key not in self._models:
            self._models[key] = asyncio.wrap_future(self._fitting.submit(fit, strength, rows))
            if len(self._models) > MODELS_KEPT:
                self._models.popitem(last=False)
        self._models.move_to_end(key)
        return await asyncio.shield(self._models[key])


@cache
def _studied() -> list[tuple[str, str]]:
    return tickets.generate(STUDIED_ROWS, STUDIED_SEED, fine=True)


def fit(strength: Strength, rows: Sequence[tuple[str, str]]) -> Classifier:
    """A classifier that has learnt from these (text, label) rows."""

    def read(texts: Sequence[str]) -> list[str]:
        return [" ".join(text.split()[: WORDS_READ[strength]]) for text in texts]

    texts, labels = zip(*rows, strict=True)
    try:
        model = _pipeline(strength).fit(read(texts), labels)
    except ValueError:  # The rows have only one label, or no words.
        commonest = Counter(labels).most_common(1)[0][0]
        return lambda texts: [commonest] * len(texts)
    return lambda texts: [str(label) for label in model.predict(read(texts))]


def _pipeline(strength: Strength) -> Any:
    # scikit-learn takes seconds to import, which the market's start should not wait for.
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    # The loose tolerance shortens fitting and costs no accuracy on Banking77.
    svm = LinearSVC(C=0.5, tol=0.3, dual=True, random_state=0)
    match strength:
        case "weak":
            return make_pipeline(TfidfVectorizer(), KNeighborsClassifier(1))
        case "fair":
            return make_pipeline(CountVectorizer(), MultinomialNB())
        case "good":
            return make_pipeline(TfidfVectorizer(sublinear_tf=True), svm)
        case "best":
            words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))
            letters = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(3, 4))
            return make_pipeline(make_union(words, letters), svm)
