"""sentlab's internals. The public interface is the `sentlab` module and the command line."""
