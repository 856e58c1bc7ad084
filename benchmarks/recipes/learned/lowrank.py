"""A small trained change to a frozen layer."""

import numpy as np
import torch


class LowRank(torch.nn.Module):
    def __init__(self, frozen: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = torch.nn.Parameter(
            torch.randn(rank, frozen.in_features) / frozen.in_features**0.5
        )
        self.up = torch.nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        rows = x.flatten(0, -2)
        return self.frozen(rows).addmm(rows @ self.down.T, self.up.T).unflatten(0, x.shape[:-1])


def adapter_of(model: torch.nn.Module) -> dict[str, list[np.ndarray]]:
    """Each adapted layer's two factors, as a model file holds them."""
    return {
        name: [factor.detach().half().numpy() for factor in (module.up, module.down)]
        for name, module in model.named_modules()
        if isinstance(module, LowRank)
    }
