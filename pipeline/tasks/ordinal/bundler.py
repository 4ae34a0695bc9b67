from ...bundling.base import OneClassBundler, plain


class OrdinalBundler(OneClassBundler, task="ordinal"):
    """Checks and describes a bundle of ordered classes."""

    def does(self) -> str:
        labels, asked = self.classifier.labels, "a pair of texts" if self.classifier.paired else "a text"
        return f"It gives {asked} one of these ordered classes, from the lowest: {'; '.join(map(plain, labels))}."
