"""What is done with every encoder's weights once they are loaded."""

from itertools import chain
from typing import Any

from ..messages import SentlabError
from ..storage import Json


def drawn_at_random(loading: Json) -> set[str]:
    """Return the names of the weights that transformers did not find. `loading` is its `output_loading_info`."""
    return {*loading["missing_keys"], *(name for name, *_ in loading["mismatched_keys"])}


def require_whole(network: Any, loading: Json, encoder: str) -> None:
    """Refuse a network that lacks any weight but those of a pooler or a head, which are either unused or trained."""
    drawn, own = drawn_at_random(loading), set(network.base_model.parameters())
    named = (name for name, weights in network.named_parameters() if weights in own)
    if lacking := [name for name in named if name in drawn and "pooler" not in name.split(".")]:
        raise SentlabError(
            f"the files of the encoder {encoder} lack {len(lacking)} of the {len(own)} weights that its config.json "
            f"asks for, such as {lacking[0]}; download it again, or save it anew with `save_pretrained`"
        )
    for name, weights in network.named_parameters():
        if weights in own and name not in drawn and weights.sum().isnan():
            raise SentlabError(f"the encoder {encoder} has NaN in its weight {name}; download or train it again")


def copy_into_memory(network: Any) -> None:
    """Free a network of its files. They are mapped, so writing over one would change its answers, or crash it."""
    for weights in chain(network.parameters(), network.buffers()):
        weights.data = weights.data.clone()
