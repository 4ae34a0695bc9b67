"""What makes a saved model's folder an MLflow model: its signature, and an environment to run in.

They are written without MLflow, which takes seconds to import.
"""

import io
import json
import platform
import zipfile
from base64 import urlsafe_b64encode
from functools import cache
from hashlib import sha256
from importlib.metadata import requires, version
from pathlib import Path

from packaging.requirements import Requirement

from ..forms.base import LABEL, LM, MULTI_LABEL, SEQ2SEQ, TAGS
from ..identity.code_hash import PACKAGE
from ..storage import Json, write_files
from .folder import CONDA_ENV, MLMODEL, PYTHON_ENV, REQUIREMENTS, WHEELS

_NOT_FOR_PREDICTING = {"dvc", "matplotlib", "onnx", "onnxruntime", "optuna", "ray", "waitress"}
_TEXT, _NUMBER = {"type": "string"}, {"type": "double"}
_TEXTS, _NUMBERS = ({"type": "array", "items": item} for item in (_TEXT, _NUMBER))
_BY_LABEL = {"type": "map", "values": _NUMBER}
_SPAN = {
    name: {"type": kind, "required": True}
    for name, kind in (("start", "long"), ("end", "long"), ("label", "string"), ("text", "string"))
}
OUTPUTS: dict[str, dict[str, Json]] = {
    LABEL: {"label": _TEXT | {"required": False}, "probabilities": _BY_LABEL},
    MULTI_LABEL: {"labels": _TEXTS, "probabilities": _BY_LABEL},
    TAGS: {
        "tokens": _TEXTS,
        "tags": _TEXTS,
        "spans": {"type": "array", "items": {"type": "object", "properties": _SPAN}},
    },
    LM: {"tokens": _TEXTS, "log_probability": _NUMBER, "log_probabilities": _NUMBERS, "unknown": _TEXTS},
    SEQ2SEQ: {"output": _TEXT},
}
# MLflow's params need a default of their own type, so 0 stands for none.
_PARAMS = [
    {"name": "min_confidence", "type": "double", "default": 0.0, "shape": None},
    {"name": "top", "type": "long", "default": 0, "shape": None},
]


def write_mlflow_files(folder: Path, form: str) -> None:
    from ruamel.yaml import YAML  # only here, so that a trial can run without it

    wheel, python = f"{WHEELS}/sentlab-{version('sentlab')}-py3-none-any.whl", platform.python_version()
    packages = [*map(pinned, _libraries()), wheel]
    outputs = [{"name": name, "required": True} | kind for name, kind in OUTPUTS[form].items()]
    flavor = {"loader_module": "sentlab.pipeline.saved_models.pyfunc", "python_version": python}
    described = {
        MLMODEL: {
            "flavors": {"python_function": flavor | {"env": {"conda": CONDA_ENV, "virtualenv": PYTHON_ENV}}},
            # Given a schema of inputs, MLflow would drop every column but its own before the model saw the table.
            "signature": {
                "inputs": None,
                "outputs": json.dumps(outputs),
                "params": json.dumps(_PARAMS) if "probabilities" in OUTPUTS[form] else None,
            },
        },
        PYTHON_ENV: {"python": python, "build_dependencies": ["pip"], "dependencies": [f"-r {REQUIREMENTS}"]},
        CONDA_ENV: {"channels": ["conda-forge"], "dependencies": [f"python={python}", "pip", {"pip": packages}]},
    }
    for name, content in described.items():
        YAML().dump(content, folder / name)
    write_files(folder, {REQUIREMENTS: "".join(f"{line}\n" for line in packages).encode(), wheel: _wheel()})


def pinned(library: str) -> str:
    """Return a requirement of the installed version, without a build's suffix such as +cpu, which no index has."""
    return f"{library}=={version(library).partition('+')[0]}"


@cache
def _libraries() -> list[str]:
    needed = map(Requirement, requires("sentlab") or ())
    return [library.name for library in needed if not library.marker and library.name not in _NOT_FOR_PREDICTING]


@cache
def _wheel() -> bytes:
    """Return this sentlab's code as a wheel. No index can be relied on to have the version that saved a model."""
    sources = [PACKAGE / "__init__.py"]
    for part in ("api", "pipeline"):
        sources += (
            path for path in (PACKAGE / part).rglob("*.*") if "__pycache__" not in path.parts and path.is_file()
        )
    files = {f"sentlab/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes() for path in sorted(sources)}
    info = f"sentlab-{version('sentlab')}.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: sentlab\nVersion: {version('sentlab')}\n".encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: sentlab\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = (
        f"{name},sha256={urlsafe_b64encode(sha256(content).digest()).decode().rstrip('=')},{len(content)}\n"
        for name, content in files.items()
    )
    files[f"{info}/RECORD"] = f"{''.join(record)}{info}/RECORD,,\n".encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # which has no date, so that the same code gives the same bytes
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
