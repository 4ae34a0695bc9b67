"""What the core gives an answer that is no label."""

from typing import NamedTuple

import numpy as np
import pytest
from jsonschema import validate

from sentlab.pipeline.portable import tasks
from sentlab.pipeline.portable.answers import Answerer
from sentlab.pipeline.portable.classes import OneClassAnswerer
from sentlab.pipeline.portable.explanations import explain_by_omission
from sentlab.pipeline.portable.inputs import Query
from sentlab.pipeline.portable.predictor import Predictor
from sentlab.pipeline.portable.server.app import build_app


class Length(NamedTuple):
    letters: float | None


class Letters:
    def predict(self, queries):
        return np.array([[10.0 + len("".join(query.text.split()))] for query in queries])


class Shares:
    def predict(self, queries):
        return np.tile([0.4, 0.25, 0.35], (len(queries), 1))


def test_a_value_is_answered_explained_described_and_served(monkeypatch):
    monkeypatch.setitem(tasks._TASKS, "length", tasks.TaskInfo("length", "lengths", "a ruler", tasks.Emits.VALUES))

    class Ruler(Answerer):
        task, answer = "length", Length

        def decided(self, estimates):
            return list(map(Length._make, estimates.tolist()))

        def reasons(self, query, answer):
            return explain_by_omission(lambda queries: self.estimates(queries)[:, 0], query)

    model = Predictor()
    model.answerer = Ruler([Letters()], [], [], {})
    model.description = {"paired": False, "title": "", "summary": "", "saved_at": None, "longest_text": 99}
    why = model.explain("a long one")
    assert (why["letters"], why["lead"], why["bias"], why["token_weights"]) == (18, 18, 10, [1, 4, 3])
    client = build_app(model, "127.0.0.1").test_client()
    found = client.post("/predict", json={"texts": ["ab", " "]}).json
    assert found == {"predictions": [{"letters": 12}, {"letters": None}]}
    route = client.get("/openapi.json").json["paths"]["/predict"]["post"]
    validate(found, route["responses"]["200"]["content"]["application/json"]["schema"])
    assert "letters: 12.0" in client.get("/?text=ab").text
    assert "a ruler gives no probabilities" in client.post("/predict", json={"text": "a", "top": 1}).json["error"]


def test_a_class_that_is_chosen_though_not_the_likeliest_is_the_one_explained():
    class Middle(OneClassAnswerer):
        def chosen(self, estimates):
            return (estimates @ np.arange(3)).round().astype(int)

    answerer = Middle([Shares()], ["low", "middle", "high"], [], {})
    (answer,) = answerer.answers([Query("a")])
    why = answerer.reasons(Query("a"), answer)
    assert (answer.label, why["chosen"], why["runner_up"]) == ("middle", "middle", "low")
    assert why["lead"] == pytest.approx(np.log(0.25 / 0.4))
