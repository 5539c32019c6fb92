"""Fitting the model to the lessons, in a fixed number of steps."""

import torch
from torch.nn import functional

STEPS = 2100
_TOKENS_A_STEP = 1400
_LESSONS_SORTED_TOGETHER = 2000
_IGNORED = -100


def batches(draw_tokens, chance):
    """Inputs and labels, without end. `draw_tokens` gives the tokens of a prompt and of its answer."""
    while True:
        lessons = sorted((draw_tokens() for _ in range(_LESSONS_SORTED_TOGETHER)), key=lambda pair: sum(map(len, pair)))
        groups = [[]]
        for prompt, answer in lessons:
            if (len(groups[-1]) + 1) * (len(prompt) + len(answer)) > _TOKENS_A_STEP:
                groups.append([])
            groups[-1].append((prompt, answer))
        chance.shuffle(groups)
        yield from map(_padded, groups)


def _padded(lessons):
    """On the right, where causal attention needs no mask."""
    width = max(len(prompt) + len(answer) for prompt, answer in lessons)
    inputs, labels = [], []
    for prompt, answer in lessons:
        gap = width - len(prompt) - len(answer)
        inputs.append(prompt + answer + [0] * gap)
        labels.append([_IGNORED] * len(prompt) + answer + [_IGNORED] * gap)
    return torch.tensor(inputs)[:, :-1], torch.tensor(labels)[:, 1:]


class Muon(torch.optim.Optimizer):
    """Momentum whose steps are made orthogonal. torch's own does that in bf16, in which many CPUs are very slow."""

    def __init__(self, matrices, lr):
        super().__init__(matrices, {"lr": lr})

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix)).lerp_(matrix.grad, 0.1)
            direction = _orthogonal(matrix.grad.lerp(momentum, 0.9))
            matrix.mul_(1 - 0.05 * group["lr"]).sub_(direction, alpha=group["lr"])


def _orthogonal(matrix):
    """Nearly so, by Newton-Schulz iteration with Keller Jordan's coefficients."""
    if len(matrix) > len(matrix.T):
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def train(model, batches, show):
    """`show` gets the step and the mean loss now and then."""
    matrices = [weight for weight in model.model.layers.parameters() if weight.ndim == 2]
    gains = [weight for weight in model.parameters() if weight.ndim == 1]
    optimisers = [
        Muon(matrices, lr=0.012),
        torch.optim.Adam([*gains, model.lm_head.weight], lr=0.005, betas=(0.9, 0.98), fused=True),
    ]

    def share_of_rate(step):
        return min((step + 1) / 30, 1, 1.6 * (1 - step / STEPS))

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, share_of_rate) for optimiser in optimisers]
    losses = []
    for step, (inputs, labels) in zip(range(1, STEPS + 1), batches, strict=False):
        hidden = model.model(input_ids=inputs, use_cache=False).last_hidden_state
        is_answer = labels != _IGNORED
        loss = functional.cross_entropy(model.lm_head(hidden[is_answer]), labels[is_answer])
        model.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            show(step, sum(losses[-100:]) / 100)
