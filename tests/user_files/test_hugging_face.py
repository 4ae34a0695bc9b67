import json
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa

import sentlab
from tests.builders import reviews

NAMES = ["bad", "good"]
FRAME = pd.DataFrame(
    [(text, NAMES.index(label)) for text, label in reviews()] + [("withheld", -1)], columns=["text", "label"]
)


def test_a_class_label_gives_its_names():
    """`datasets` is no dependency, so this has just the two attributes of a Dataset that are read."""
    rows = SimpleNamespace(to_pandas=FRAME.copy, features={"text": object(), "label": SimpleNamespace(names=NAMES)})
    assert sentlab.check(rows).labels == {"bad": 40, "good": 40}


def test_one_split_from_save_to_disk_is_read_without_its_cache(tmp_path):
    features = {"label": {"names": NAMES, "_type": "ClassLabel"}}
    table = pa.table(FRAME).replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    for name in ("data-00000-of-00001.arrow", "cache-199263d9b2e257a9.arrow"):
        with pa.ipc.new_stream(str(tmp_path / name), table.schema) as writer:
            writer.write_table(table)
    for name in ("state.json", "dataset_info.json"):
        (tmp_path / name).write_text("{}")
    assert sentlab.check(tmp_path).labels == {"bad": 40, "good": 40}
