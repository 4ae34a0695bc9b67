"""Turn a saved model into a bundle, which runs on `sentlab.pipeline.portable` alone."""
