"""The contract's tiny set: two classes."""

from ...contract.subjects import ClassSubject


class LabelSubject(ClassSubject, task="label"):
    pass
