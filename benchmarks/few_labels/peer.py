"""Train a peer and answer some texts: `python -m benchmarks.few_labels.peer JOB OUT`, both of them JSON files.

It is a process of its own, since SetFit may be installed in another environment.
"""

import json
import sys
import time
from pathlib import Path

from benchmarks import recipes

if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    predict = getattr(recipes, job["recipe"])(*job["arguments"])
    started, used = time.perf_counter(), time.process_time()
    answers = list(map(str, predict(job["texts"])))
    answering = [time.perf_counter() - started, time.process_time() - used]
    Path(sys.argv[2]).write_text(json.dumps({"answers": answers, "answering": answering}))
