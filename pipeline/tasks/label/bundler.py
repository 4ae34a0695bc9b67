from ...bundling.base import OneClassBundler


class LabelBundler(OneClassBundler, task="label"):
    """Checks and describes a bundle of one label."""
