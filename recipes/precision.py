"""The precision that networks train in."""

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on a GPU. Most CPUs only emulate it, many times slower than float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=device.type != "cpu")
