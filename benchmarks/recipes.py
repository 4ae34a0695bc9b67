"""What a user would write in place of `sentlab fit`. Each function trains, and returns a function that predicts."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Predict = Callable[[list[str]], Sequence[str]]
_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def _tfidf() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True))


def _encoder(name: str = _ENCODER) -> Any:
    from sentence_transformers import SentenceTransformer
    from sklearn.preprocessing import FunctionTransformer

    encoder = SentenceTransformer(name, device="cpu")
    return FunctionTransformer(lambda texts: encoder.encode(texts, normalize_embeddings=True, show_progress_bar=False))


def tfidf_svm(texts: list[str], labels: list[str]) -> Predict:
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    return make_pipeline(_tfidf(), LinearSVC()).fit(texts, labels).predict


def frozen_encoder(texts: list[str], labels: list[str], encoder: str = _ENCODER) -> Predict:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    return make_pipeline(_encoder(encoder), LogisticRegression(C=20, max_iter=1000)).fit(texts, labels).predict


def both_joined(texts: list[str], labels: list[str]) -> Predict:
    from sklearn.pipeline import FeatureUnion, make_pipeline
    from sklearn.svm import LinearSVC

    parts = [("tfidf", _tfidf()), ("encoder", _encoder())]
    features = FeatureUnion(parts, transformer_weights={"tfidf": 0.7, "encoder": 1.5})
    return make_pipeline(features, LinearSVC(C=0.5)).fit(texts, labels).predict


def fast_text(texts: list[str], labels: list[str]) -> Predict:
    """fastText with the settings that its tutorial arrives at, and more epochs, which small files need."""
    import fasttext

    def spaced(text: str) -> str:
        return " ".join("".join(char if char.isalnum() else f" {char} " for char in text.lower()).split())

    with TemporaryDirectory() as folder:
        lines = (f"__label__{label} {spaced(text)}\n" for text, label in zip(texts, labels, strict=True))
        (path := Path(folder, "train.txt")).write_text("".join(lines))
        model = fasttext.train_supervised(str(path), lr=1.0, epoch=100, wordNgrams=2, thread=os.cpu_count(), verbose=0)
    return lambda new: [found[0].removeprefix("__label__") for found in model.predict(list(map(spaced, new)))[0]]


def set_fit(texts: list[str], labels: list[str], encoder: str = _ENCODER) -> Predict:
    """SetFit, by default with the same encoder, and its paper's 20 pairs of each kind for each row."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(encoder)
    with TemporaryDirectory() as folder:
        arguments = TrainingArguments(folder, num_iterations=20, save_strategy="no", report_to="none")
        Trainer(model, arguments, train_dataset=Dataset.from_dict({"text": texts, "label": labels})).train()
    return model.predict


def zero_shot(names: dict[str, str], model: str) -> Predict:
    """An NLI model, asked whether a text entails "This example is NAME." `names` has the words for each label."""
    from transformers import pipeline

    classify, label_of = pipeline("zero-shot-classification", model, device="cpu"), {b: a for a, b in names.items()}
    return lambda new: [label_of[found["labels"][0]] for found in classify(new, list(label_of), batch_size=len(names))]


def sentlab_fit(texts: list[str], labels: list[str]) -> Predict:
    """The command itself, with its report."""
    import csv

    import sentlab
    from sentlab.cli import app
    from sentlab.commands.program import as_a_command

    with Path("train.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, labels, strict=True)])
    with as_a_command():
        app(["fit", "train.csv", "--out", "out"], standalone_mode=False)
    return lambda new: [str(answer.label) for answer in sentlab.load("out").predict(new)]
