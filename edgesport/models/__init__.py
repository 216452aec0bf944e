"""Packs and the sessions that run them. The only package that uses ONNX Runtime."""
