"""Clears 16-bit floats by their bits, as widening them is most of a comparison's time.

A right result is mostly the golden value itself, or the next float on either side of it.
"""

import numpy as np

from sampcd.compare.dtypes import Array, DType
from sampcd.compare.widen import FLOAT64, widen

_MAGNITUDE = 0x7FFF


class Neighbours:
    """For two arrays of this one dtype. The bits of a float's magnitude count up as its value does."""

    def __init__(self, dtype: DType, rtol: float, atol: float) -> None:
        with np.errstate(all="ignore"):
            sizes = widen(np.arange(_MAGNITUDE, dtype=np.uint16).view(dtype), FLOAT64)
            sizes = sizes[np.isfinite(sizes)]
            self._steps = np.diff(sizes)  # to the float above; the one below is no further
            allowed = np.append(self._steps <= atol + rtol * sizes[:-1], False)
        allowed[0] = False  # the bits below a zero's are a NaN's
        # The first run of magnitudes, as bits, whose step is within the tolerance.
        self._first = int(allowed.argmax())
        self._end = self._first + int(allowed[self._first :].argmin())

    def apart(self, actual: Array, golden: Array, ceiling: float) -> Array:
        """False where the two are the same, or neighbours whose distance is within the tolerance and `ceiling`."""
        end = min(self._end, int(self._steps.searchsorted(ceiling, "right")))
        actual, golden = actual.view(np.uint16), golden.view(np.uint16)
        # Unsigned arithmetic wraps, so one comparison tests both ends of a range.
        apart: Array = actual - golden + 1 > 2
        apart |= (golden & _MAGNITUDE) - self._first >= max(end - self._first, 0)
        apart &= actual != golden
        return apart
