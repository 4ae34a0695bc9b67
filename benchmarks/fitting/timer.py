"""Run a command, and write what it cost into a file: `python timer.py FILE COMMAND...`.

It is a process of its own, since a child's peak memory starts at its parent's.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    started = time.perf_counter()
    code = subprocess.run(sys.argv[2:]).returncode
    seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    Path(sys.argv[1]).write_text(json.dumps([seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024]))
    sys.exit(code)
