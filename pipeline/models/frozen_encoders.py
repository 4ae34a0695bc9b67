"""What the models on frozen sentence encoders share: their settings, and where their vectors come from."""

from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from ..features.encoded import keys_of
from ..features.opening import AnyEncoder, open_encoder
from ..features.sources import ENGLISH, is_a_folder_of_e5, locate, usual_revision
from ..portable.ridge.features import Encode
from ..storage import Json
from .base import Model, Settings

Source = tuple[str, ...]  # an encoder's name or folder, its revision, and any prompt


class FrozenSettings(Settings):
    encoder: str = Field(ENGLISH, description="a name on the Hugging Face Hub, or a folder")
    revision: str | None = Field(
        None, description="the encoder's branch, tag or commit on the Hub; by default main, or pinned if fit picks it"
    )
    prompt: str | None = Field(
        None, description="put before each text; by default 'query: ' for E5, or the encoder's own"
    )

    @classmethod
    def completed(cls, stored: Json, task: str, paired: bool = False) -> Json:
        # Before there was this setting, E5 got its prompt only from the Hub.
        earlier = {"prompt": ""} if is_a_folder_of_e5(stored.get("encoder", ENGLISH)) else {}
        return super().completed(earlier | stored, task, paired)


def source_of(encoder: str, revision: str | None = None, prompt: str | None = None) -> Source:
    return encoder, revision or usual_revision(encoder), *([] if prompt is None else [prompt])


class OnFrozenEncoders(Model):
    """A model that takes its texts' vectors from the task, and opens an encoder only for texts that are not there."""

    @classmethod
    def frozen_encoders(cls, settings: Any) -> list[Source]:
        return [source_of(settings.encoder, settings.revision, settings.prompt)]

    @classmethod
    def fingerprint(cls, settings: Any) -> str | None:
        return " ".join(locate(*source).id for source in cls.frozen_encoders(settings)) or None

    def encoder(self, source: Source) -> AnyEncoder:
        if source not in self.opened:
            files = locate(*source)
            self.opened[source] = open_encoder(files.folder, files.prompt)
        return self.opened[source]

    @property
    def encodes(self) -> list[Encode]:
        return [partial(self._encode, source) for source in self.frozen_encoders(self.settings)]

    def _encode(self, source: Source, texts: list[str]) -> np.ndarray:
        if encoded := self.task.encoded.get(source):
            rows, found = encoded.places(keys_of(texts))
            if found.all():
                return encoded.vectors[rows]
        return self.encoder(source).encode(texts)

    def frozen_parameters(self) -> int:
        sources = self.frozen_encoders(self.settings)
        return sum((self.task.encoded.get(source) or self.encoder(source)).parameters for source in sources)
