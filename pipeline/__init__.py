"""sentlab's internals, imported as `sentlab.pipeline`. The public interface is `sentlab` and the command line."""
