"""Stop a build from a checkout without symbolic links, which would give a nearly empty package."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LinksAreReal(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for name in ("pipeline", "stages", "grids"):
            if not Path(self.root, "sentlab", name).is_dir():
                raise RuntimeError(
                    f"sentlab/{name} should be a link to the folder {name}; "
                    "check the repository out again with `git clone -c core.symlinks=true`"
                )
