"""What makes a saved model's folder an MLflow model: its signature, and an environment to run in.

They are written without MLflow, which takes seconds to import.
"""

import io
import json
import platform
import zipfile
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.metadata import requires, version
from pathlib import Path

from packaging.requirements import Requirement

from ..identity.code_hash import PACKAGE
from ..portable.answers import Answerer
from ..portable.columns import InputColumn
from ..portable.schema import schema_of
from ..storage import Json, write_files
from .folder import CONDA_ENV, MLMODEL, PYTHON_ENV, REQUIREMENTS, WHEELS

_NOT_FOR_PREDICTING = {"dvc", "matplotlib", "onnx", "onnxruntime", "optuna", "ray", "waitress"}
_TYPES = {"number": "double", "integer": "long"}  # where MLflow's name is not that of JSON Schema
# MLflow's params need a default of their own type, so 0 stands for none.
_MIN_CONFIDENCE = {"name": "min_confidence", "type": "double", "default": 0.0, "shape": None}
_TOP = {"name": "top", "type": "long", "default": 0, "shape": None}


def write_mlflow_files(
    folder: Path,
    answerer: type[Answerer],
    paired: bool,
    columns: Sequence[InputColumn] = (),
    min_confidence: float | None = None,
) -> None:
    from ruamel.yaml import YAML  # only here, so that a trial can run without it

    wheel, python = f"{WHEELS}/sentlab-{version('sentlab')}-py3-none-any.whl", platform.python_version()
    packages = [*map(pinned, _libraries()), wheel]
    names = [column.name for column in columns] or ["text", "pair"][: 1 + paired]
    # Even a number is listed as a string, so that the model, and not pandas, reads how a CSV writes it.
    inputs = [{"name": name, "type": "string", "required": True} for name in names]
    outputs = [{"name": name} | kind for name, kind in _as_mlflow(schema_of(answerer.answer, ()))["properties"].items()]
    params = [_MIN_CONFIDENCE | {"default": min_confidence or 0.0}, _TOP]
    flavor = {"loader_module": "sentlab.pyfunc", "python_version": python}
    described = {
        MLMODEL: {
            "flavors": {"python_function": flavor | {"env": {"conda": CONDA_ENV, "virtualenv": PYTHON_ENV}}},
            "signature": {
                "inputs": json.dumps(inputs),
                "outputs": json.dumps(outputs),
                "params": json.dumps(params) if answerer.narrows else None,
            },
            # This leaves it to the model to check its input. MLflow would refuse a plain list of texts, and drop every
            # column but those of the schema.
            "is_signature_from_type_hint": True,
        },
        PYTHON_ENV: {"python": python, "build_dependencies": ["pip"], "dependencies": [f"-r {REQUIREMENTS}"]},
        CONDA_ENV: {"channels": ["conda-forge"], "dependencies": [f"python={python}", "pip", {"pip": packages}]},
    }
    for name, content in described.items():
        YAML().dump(content, folder / name)
    write_files(folder, {REQUIREMENTS: "".join(f"{line}\n" for line in packages).encode(), wheel: _wheel()})


def _as_mlflow(schema: Json) -> Json:
    if "anyOf" in schema:
        return _as_mlflow(schema["anyOf"][0]) | {"required": False}
    if "properties" in schema:
        fields = {name: {"required": True} | _as_mlflow(field) for name, field in schema["properties"].items()}
        return {"type": "object", "properties": fields}
    if "additionalProperties" in schema:
        return {"type": "map", "values": _as_mlflow(schema["additionalProperties"])}
    if "items" in schema:
        return {"type": "array", "items": _as_mlflow(schema["items"])}
    return {"type": _TYPES.get(schema["type"], schema["type"])}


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
    sources = [PACKAGE / "__init__.py", PACKAGE / "pyfunc.py"]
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
