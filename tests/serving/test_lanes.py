from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from sentlab.pipeline.portable.server.queues import Lane
from tests.programs import wait_for


class Shouter:
    def __init__(self):
        self.batches = []

    def predict(self, texts, pair):
        self.batches.append(len(texts))
        return [text.upper() for text in texts]


def test_waiting_texts_take_one_turn_together_and_a_bad_one_fails_alone():
    model, may_start = Shouter(), Event()
    lane = Lane(lambda: model)
    with ThreadPoolExecutor(12) as pool:
        try:
            pool.submit(lane.call, lambda _: (model.batches.append(0), may_start.wait()))
            wait_for(lambda: model.batches)
            answers = [pool.submit(lane.predict, [(text, None)]) for text in [*"abcdefghi", ["no text"]]]
            wait_for(lambda: len(lane._waiting) == 10)
            # A turn for each would pile up for as long as the server is busy.
            assert lane._thread._work_queue.qsize() == 1
        finally:
            may_start.set()
    assert [answer.result() for answer in answers[:9]] == [[letter] for letter in "ABCDEFGHI"]
    with pytest.raises(AttributeError):
        answers[9].result()
    assert model.batches[:2] == [0, 10]
