"""The contract's tiny set: a scale of two classes."""

from ...contract.subjects import ClassSubject


class OrdinalSubject(ClassSubject, task="ordinal"):
    pass
