"""How close a tuned path's logits must be to those of the model's plain forward pass."""

import torch

from inference.engines.protocol import Mismatch

# Relative error of the logits, and mean KL divergence in nats. The first catches a model whose predictions are
# flat, the second one whose predictions are sharp. Both leave several times the room that SmolLM2 needs.
_TOLERANCES = {"fp32": (1e-3, 1e-3), "bf16": (0.2, 0.1), "fp16": (0.2, 0.1), "int8": (0.25, 0.1)}


def require_agreement(expected: torch.Tensor, found: torch.Tensor, precision: str) -> None:
    """Raise `Mismatch` unless two sets of logits, [positions, vocabulary], are close enough for their precision."""
    if not (torch.isfinite(found).all() and torch.isfinite(expected).all()):
        raise Mismatch("its logits overflow")
    expected, found = (logits.float() - logits.float().mean(-1, keepdim=True) for logits in (expected, found))
    error = float((found - expected).norm() / expected.norm())
    expected, found = expected.log_softmax(-1), found.log_softmax(-1)
    divergence = float((expected.exp() * (expected - found)).sum(-1).mean())
    max_error, max_divergence = _TOLERANCES[precision]
    if error > max_error or divergence > max_divergence:
        raise Mismatch(f"its logits are {error:.1%} from the model's own (KL {divergence:.3f})")
