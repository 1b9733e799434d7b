"""Random numbers for kernels, from a state that the caller owns."""

import numpy as np

from mdpkit._native.jit import kernel


@kernel
def random_bits(state: np.ndarray) -> int:
    """63 bits from SplitMix64, whose state is the one uint64 in `state`."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]
