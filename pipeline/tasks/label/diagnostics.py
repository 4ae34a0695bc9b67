"""Where an arm that gives one label goes right and wrong."""

from ...analysis.diagnosing.classes import OneClassDiagnostics


class LabelDiagnostics(OneClassDiagnostics, task="label"):
    pass
