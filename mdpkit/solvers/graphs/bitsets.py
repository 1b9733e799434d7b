"""Sets of items as arrays of 64-bit words, for kernels. Item i is bit i % 64 of word i // 64."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mdpkit._native.jit import kernel
from mdpkit._native.simd import LANES, Vector, count_bits, lowest_bit


def word_count(items: int) -> int:
    return -(-items // 64)


def from_flags(flags: np.ndarray) -> np.ndarray:
    """The bitset of each row of booleans."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    padded = np.zeros((*flags.shape[:-1], 8 * word_count(flags.shape[-1])), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view(np.int64)


def to_flags(bits: np.ndarray, items: int) -> np.ndarray:
    """The inverse of `from_flags`."""
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=items, bitorder="little").view(bool)


@intrinsic
def spread(_: Any, mask: Any, like: Any) -> Any:
    """A vector whose lane k is bit k of a uint32, in the element type of the array `like`."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), LANES))
        vector = context.get_value_type(signature.return_type)
        return builder.select(lanes, vector([1] * LANES), vector(None))

    return Vector(like.dtype)(types.uint32, like), code


@kernel
def contains(bits: np.ndarray, item: int) -> bool:
    return (bits[np.uint64(item >> 6)] >> (item & 63)) & 1 != 0


@kernel
def insert(bits: np.ndarray, item: int) -> None:
    bits[np.uint64(item >> 6)] |= 1 << (item & 63)


@kernel
def discard(bits: np.ndarray, item: int) -> None:
    bits[np.uint64(item >> 6)] &= ~(1 << (item & 63))


@kernel
def assign(target: np.ndarray, source: np.ndarray) -> None:
    for word in range(len(target)):
        target[word] = source[word]


@kernel
def size_of(bits: np.ndarray) -> int:
    total = 0
    for word in range(len(bits)):
        total += count_bits(bits[word])
    return total


@kernel
def first_of(bits: np.ndarray) -> int:
    """The lowest item, or -1."""
    for word in range(len(bits)):
        if bits[word]:
            return 64 * word + lowest_bit(bits[word])
    return -1


@kernel
def list_items(bits: np.ndarray, items: np.ndarray) -> int:
    """Write the items in ascending order, and return their number."""
    count = 0
    for word in range(len(bits)):
        rest = bits[word]
        while rest:
            items[np.uint64(count)] = 64 * word + lowest_bit(rest)
            count += 1
            rest &= rest - 1
    return count
