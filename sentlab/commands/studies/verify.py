"""Run the contract's checks on one model, such as a plugin's."""

from collections.abc import Sequence

from sentlab.pipeline.checking import checked, read_assignment
from sentlab.pipeline.contract.checks import CHECKS, BrokenContract, SkippedCheck
from sentlab.pipeline.contract.subjects import subject_for
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.training.machine import one_core


def verify(name: str, assignments: Sequence[str]) -> None:
    entry = entry_for(name)
    settings = checked(entry.model.Settings, entry.pinned | dict(map(read_assignment, assignments)), name, "setting")
    entry.model.fingerprint(settings)
    subject, broken = subject_for(entry, settings.model_dump(exclude_unset=True)), 0
    with one_core():
        for check in CHECKS:
            title = check.__name__.replace("_", " ")
            try:
                check(subject)
                print(f"ok      {title}")
            except SkippedCheck as reason:
                print(f"skipped {title}: {reason}")
            except BrokenContract as error:
                print(f"FAILED  {title}: {error}")
                broken += 1
    if broken:
        raise SentlabError(f"{name} fails {broken} of {len(CHECKS)} checks")
