"""Tangent planes of the concave form of the diversity.

The form is x'Dx / 2 + u / 2 * sum(x^2 - x), for a shift u from `distances.curvature`.
"""

import numpy as np


def tangent_planes(
    distances: np.ndarray, shift: float, points: np.ndarray, m: int
) -> tuple[np.ndarray, np.ndarray]:
    """The planes `height + slope @ x` that touch the form at `points`, and lie above it elsewhere.

    Parameters
    ----------
    distances : ndarray
    shift : float
        One that makes the form concave.
    points : ndarray
        A row for each point. Each sums to m.
    m : int

    Returns
    -------
    slopes : ndarray
        A row for each point. They hold only where the x sum to m.
    heights : ndarray
    """
    products = points @ distances + shift * points
    slopes = products - shift / 2
    heights = -(products * points).sum(axis=1) / 2
    # What all slopes share is a constant, as the x sum to m. Small slopes suit a solver better.
    shared = slopes.mean(axis=1)
    return slopes - shared[:, None], heights + shared * m
