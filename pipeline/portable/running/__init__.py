"""Run a bundle's model, on numpy and onnxruntime."""
