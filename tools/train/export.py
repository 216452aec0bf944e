"""Turn a torch network into an ONNX graph."""

import io
import warnings

import torch
from torch import Tensor, nn

OPSET = 17


def to_onnx(
    network: nn.Module, example: Tensor, names: tuple[str, str], free_axis: int | None = None
) -> bytes:
    """Return the graph, given its input's and output's names, and their axis of any length."""
    graph = io.BytesIO()
    axes = None if free_axis is None else {name: {free_axis: "length"} for name in names}
    with warnings.catch_warnings():
        # The newer exporter takes ten times as long, and cannot write this opset.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            (example,),
            graph,  # type: ignore[arg-type, unused-ignore]
            input_names=[names[0]],
            output_names=[names[1]],
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )
    return graph.getvalue()
