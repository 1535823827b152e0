"""The fast path: clears, in narrow arithmetic, the elements that `measure` would surely match."""

from functools import cache, partial

import numpy as np

from sampcd.compare.dtypes import Array, DType, holder, kind_of
from sampcd.compare.neighbours import Neighbours
from sampcd.compare.widen import widen

_MOST_LEFT = 1 / 8  # the share of a chunk that clearing by bits may leave, and still pay
_CHUNKS_OF_REST = 8  # after one where it did not


class Screen:
    """Finds the elements of two real float chunks that may break a tolerance. It errs only towards suspicion."""

    def __init__(self, actual: DType, golden: DType, rtol: float, atol: float) -> None:
        self._dtype = np.result_type(holder(actual), holder(golden), np.float32)
        self._has_neighbours = actual == golden and actual.itemsize == 2
        self._neighbours = cache(partial(Neighbours, actual.newbyteorder("="), rtol, atol))
        self._resting = 1  # the first chunk finds the ceiling
        info = np.finfo(self._dtype)
        self._largest = float(info.max)
        # Tighten both tolerances by more than rounding and underflow can loosen them.
        rtol, atol = (min(value, self._largest) * (1 - 2.0**-20) - float(info.tiny) for value in (rtol, atol))
        self._rtol, self._atol = max(rtol, 0.0), atol

    @staticmethod
    def handles(actual: DType, golden: DType) -> bool:
        return all(kind_of(dtype) == "float" and dtype.itemsize <= 8 for dtype in (actual, golden))

    def suspects(self, actual: Array, golden: Array, ceiling: float) -> Array:
        """Positions that are not finite, may be out of tolerance, or have an error above `ceiling`."""
        if self._resting:
            self._resting -= 1
        elif self._has_neighbours:
            apart = self._neighbours().apart(actual, golden, ceiling)
            if np.count_nonzero(apart) <= _MOST_LEFT * apart.size:
                left = np.flatnonzero(apart)
                return left[self._by_value(actual[left], golden[left], ceiling)] if left.size else left
            self._resting = _CHUNKS_OF_REST
        return self._by_value(actual, golden, ceiling)

    def _by_value(self, actual: Array, golden: Array, ceiling: float) -> Array:
        ceiling = min(ceiling, self._largest)
        golden = widen(golden, self._dtype)
        error = widen(actual, self._dtype) - golden
        np.abs(error, out=error)
        peak = float(error.max())
        if peak <= min(ceiling, max(self._atol, 0.0)):
            return np.empty(0, np.intp)
        allowance = np.abs(golden)
        allowance *= self._rtol
        allowance += self._atol
        clear = error <= allowance
        if not peak <= ceiling:  # also when it is NaN
            clear &= error <= ceiling
        return np.flatnonzero(~clear)
