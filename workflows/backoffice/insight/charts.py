"""The geometry of a bar chart. Places across are percentages, so it fills any width and its text keeps its size."""

import math
from collections.abc import Sequence
from typing import Any

_TOP, _BASE = 20, 170
_LINES, _LABELS = 4, 4


def _step(highest: float) -> int:
    """The round distance between grid lines."""
    least = max(1, highest / _LINES)
    power: int = 10 ** int(math.log10(least))
    return next(step for step in (power, 2 * power, 5 * power, 10 * power) if step >= least)


def bars(labels: Sequence[str], series: Sequence[Sequence[float | None]]) -> dict[str, Any]:
    highest = max((value for values in series for value in values if value), default=1)
    step = _step(highest)
    top = step * math.ceil(highest / step)
    left = 8
    slot = (100 - left) / len(labels)
    width = 0.76 * slot / len(series)

    def height(value: float) -> float:
        return round((_BASE - _TOP) * value / top, 1)

    every = math.ceil(len(labels) / _LABELS)
    return {
        "grid": [{"y": _BASE - height(value), "value": value} for value in range(0, top + 1, step)],
        "bars": [
            {
                "x": round(left + slot * (index + 0.12) + width * number, 2),
                "y": _BASE - max(1, height(value)),
                "width": round(width, 2),
                "height": max(1, height(value)),
                "series": number,
                "label": labels[index],
                "value": round(value, 1),
            }
            for number, values in enumerate(series)
            for index, value in enumerate(values)
            if value
        ],
        "labels": [
            {"x": round(left + slot * (index + 0.5), 2), "text": labels[index]}
            for index in range((len(labels) - 1) % every // 2 + every // 3, len(labels) - 1, every)
        ],
    }
