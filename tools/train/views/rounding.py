"""Quantisation-aware training: make a network round as its INT8 graph will (Jacob et al., 2018)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval, parametrize

from tools.train.views.graphs import WEIGHT_LIMIT

ACTIVATION_STEPS = 255
CLIPPED = 1e-4  # share of a layer's outputs left outside its range at each end, for finer steps


class RoundedWeights(nn.Module):
    """Rounds each filter to its own steps. Gradients pass as if it did not."""

    def forward(self, weights: Tensor) -> Tensor:
        step = weights.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / WEIGHT_LIMIT
        return weights + ((weights / step).round() * step - weights).detach()


class RoundedOutput(nn.Module):
    """Rounds to 8 bits, within a range that it takes from the first batch that it sees.

    Out of training it only clips, which is how the range reaches the ONNX quantiser.
    """

    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation
        self.step = 0.0
        self.zero = 0

    def forward(self, values: Tensor) -> Tensor:
        if not self.step:
            self._measure(self.activation(values.detach().clone()))
        if self.training:
            return torch.fake_quantize_per_tensor_affine(
                values, self.step, self.zero, 0, ACTIVATION_STEPS
            )
        return values.clamp(-self.zero * self.step, (ACTIVATION_STEPS - self.zero) * self.step)

    def _measure(self, values: Tensor) -> None:
        # After a ReLU the range starts at 0, so clipping to it does the ReLU's work.
        count = 1 + int(CLIPPED * values.numel())
        low = min(0.0, values.flatten().topk(count, largest=False).values[-1].item())
        high = max(1e-3, values.flatten().topk(count).values[-1].item())
        self.step = (high - low) / ACTIVATION_STEPS
        self.zero = round(-low / self.step)


def add_rounding(network: nn.Module, samples: Tensor) -> None:
    """Fold a timm network's batch norms into its convolutions, and round all that INT8 rounds.

    The range of each layer's output is measured on `samples`.
    """
    network.eval()
    for parent in list(network.modules()):
        for (name, child), (next_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(child, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                folded = fuse_conv_bn_eval(child, norm).requires_grad_()
                parametrize.register_parametrization(folded, "weight", RoundedWeights())
                setattr(parent, name, folded)
                setattr(parent, next_name, RoundedOutput(norm.get_submodule("act")))
        for name, block in list(parent.named_children()):
            if getattr(block, "has_skip", False):
                setattr(parent, name, nn.Sequential(block, RoundedOutput(nn.Identity())))
    with torch.no_grad():
        network.train()(samples)


def fix_weights(network: nn.Module) -> None:
    """Replace the weights with their rounded values, for export."""
    for module in list(network.modules()):
        if parametrize.is_parametrized(module):
            parametrize.remove_parametrizations(module, "weight")
