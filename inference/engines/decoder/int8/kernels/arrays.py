"""The arrays that the kernels work on, and how they are laid out."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]

# Inputs are rotated in blocks of so many channels. Every width is padded with zeros to a multiple of it.
BLOCK = 64
# Weights lie in panels: [outputs / PANEL, inputs / GROUP, PANEL, GROUP]. One instruction multiplies a GROUP of
# inputs with a PANEL of outputs, and a product reads each panel from its start to its end.
PANEL, GROUP = 16, 4
# Two panels are computed together. In the MLP's first matrix, the one holds gates and the other what they gate.
STRIP = 2 * PANEL

# A layer's matrices, in their order. The output layer's follows those of the last layer.
QKV, OUT, GATED, DOWN = range(4)
MATRICES = 4
# The columns of `Model.matrices`: where each starts in `levels`, in the channels' arrays and in `gains`, and its size.
LEVELS_AT, CHANNELS_AT, GAINS_AT, INPUTS, OUTPUTS = range(5)
# When queries and keys are normalised, beside their rotation by position.
NEVER, BEFORE, AFTER = range(3)


class Model(NamedTuple):
    matrices: Array
    levels: Array
    # For each output channel.
    scales: Array
    biases: Array
    level_sums: Array
    # For each input channel, the weight of the norm in front of the matrix, or 1.
    gains: Array
    # [layers, queries and keys, head width]
    head_gains: Array
    head_norm: int
    hidden_size: int
    heads: int
    epsilon: float
    attention_scale: float


class Tokens(NamedTuple):
    """The tokens of one step, a row for each."""

    # [tokens, head width / 2], of each token's angles.
    cosines: Array
    sines: Array
    # The slots of all contexts, end to end. A token sees those from its start to its end, and the last is its own.
    slots: Array
    starts: Array
    ends: Array
    # [keys and then values of each layer, slots, key heads, head width]
    cache: Array


class Work(NamedTuple):
    """What the stages of a pass hand to one another, a row for each token."""

    hidden: Array
    # Queries, keys and values, or else logits.
    projected: Array
    attended: Array
    gated: Array
    # A matrix's input in int8: [tiles, inputs / BLOCK, rows of a tile, BLOCK], and each row's scale.
    levels: Array
    scales: Array
