"""ONNX Runtime, with its telemetry off. Import it from here and nowhere else."""

import os

# It reads this when it is imported; its own call for the purpose comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

__all__ = ["onnxruntime"]
