"""sentlab's internals, imported as `sentlab.pipeline`. The public interface is `sentlab` and the command line."""

if __name__ == "pipeline":
    # In a clone Python also finds this folder under its bare name, which would load a second copy of each module.
    from sentlab.pipeline.old_names import answer_under, users_folders

    __path__ = users_folders(__name__)
    answer_under(__name__)
