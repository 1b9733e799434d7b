"""numpy's casts, typed so that a kernel can mix their results with plain numbers."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

int32 = cast(Callable[[Any], int], np.int32)
int64 = cast(Callable[[Any], int], np.int64)
uint32 = cast(Callable[[Any], int], np.uint32)
float32 = cast(Callable[[Any], float], np.float32)
