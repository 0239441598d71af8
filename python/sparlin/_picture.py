"""A picture of where a matrix has its entries."""

from itertools import pairwise
from typing import Any

import numpy as np

MOST_CELLS, PIXELS = 64, 256


def spy(shape: tuple[int, int], indices: Any, indptr: Any) -> str:
    """An SVG picture, in which a cell is darker the more entries it has."""
    down, across = (max(1, min(side, MOST_CELLS)) for side in shape)
    borders = indptr[-(-np.arange(down + 1) * shape[0] // down)]
    counts = np.array(
        [
            np.bincount(
                indices[first:end].astype(np.int64) * across // max(shape[1], 1), None, across
            )
            for first, end in pairwise(borders)
        ]
    )
    shades = 0.25 + 0.75 * np.log1p(counts) / np.log1p(max(counts.max(), 1))
    cells = "".join(
        f'<rect x="{x}" y="{y}" width="1" height="1" opacity="{shades[y, x]:.2f}"/>'
        for y, x in zip(*counts.nonzero(), strict=True)
    )
    height, width = (max(16, PIXELS * side // max(*shape, 1)) for side in shape)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" fill="#17408b" '
        f'viewBox="0 0 {across} {down}" preserveAspectRatio="none" shape-rendering="crispEdges">'
        f'<path d="M0 0H{across}V{down}H0z" fill="#f2f4f8"/>{cells}</svg>'
    )
