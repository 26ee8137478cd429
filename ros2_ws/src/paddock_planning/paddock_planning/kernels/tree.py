"""The tree of moves that a search grows, with its grid of visited cells and its queue."""

import math
from typing import NamedTuple

from paddock_planning.kernels.arcs import MAX_ARCS, append, retrace
from paddock_planning.kernels.compiling import Floats, Ints, Place, inner
from paddock_planning.kernels.reeds_shepp import WORD_ARCS
from paddock_planning.kernels.sweep import Field

MAX_NODES = 1 << 17
CELLS = 1 << 20
MAX_STEM = MAX_ARCS - WORD_ARCS - 1
LENGTH, CURVATURE, RANK = 3, 4, 5


class Tree(NamedTuple):
    """Rows to work in.

    A row of `nodes` is a pose, the arc that led there and its rank in the queue. A row of `links`
    is its parent and its cell. `cells` names the node in each cell, and is never cleared: an entry
    counts only if that node names the cell in turn.
    """

    nodes: Floats
    links: Ints
    cells: Ints
    heap: Ints
    walls_m: Floats


@inner
def move_of(field: Field, move: int) -> tuple[float, float]:
    """The gear and curvature of one of the six moves."""
    return 1.0 - 2 * (move & 1), (0.0, field.curvature, -field.curvature)[move >> 1]


@inner
def cell_of(place: Place, root: Place, cell_m: float, headings: int, gear: float) -> int:
    """Cells are centred on the root. Their numbers repeat after 64 a side and 128 headings."""
    column = math.floor((place[0] - root[0]) / cell_m + 0.5) & 63
    row = math.floor((place[1] - root[1]) / cell_m + 0.5) & 63
    heading = math.floor((place[2] - root[2]) / math.tau * headings + 0.5) % headings
    return (((gear < 0) * 128 + heading) * 64 + row) * 64 + column


@inner
def holder(tree: Tree, size: int, cell: int) -> int:
    """The node in a cell, or -1."""
    node = int(tree.cells[cell])
    return node if node < size and tree.links[node, 1] == cell else -1


@inner
def plant(
    tree: Tree, node: int, parent: int, cell: int, place: Place, arc: tuple[float, float]
) -> None:
    tree.nodes[node, 0], tree.nodes[node, 1], tree.nodes[node, 2] = place
    tree.nodes[node, LENGTH], tree.nodes[node, CURVATURE] = arc
    tree.links[node, 0], tree.links[node, 1] = parent, cell
    tree.cells[cell] = node


@inner
def trace(tree: Tree, node: int, stem: Floats) -> int:
    """Write the arcs from the root to a node, and return their count."""
    count = 0
    while node:
        count = append(stem, count, -tree.nodes[node, LENGTH], tree.nodes[node, CURVATURE])
        node = tree.links[node, 0]
    retrace(stem[:count])
    return count


@inner
def push(tree: Tree, queued: int, node: int) -> None:
    heap, slot = tree.heap, queued
    while slot and tree.nodes[heap[(slot - 1) >> 1], RANK] > tree.nodes[node, RANK]:
        heap[slot] = heap[(slot - 1) >> 1]
        slot = (slot - 1) >> 1
    heap[slot] = node


@inner
def pop(tree: Tree, queued: int) -> int:
    """Take the node of least rank from a heap of `queued` nodes."""
    heap, nodes = tree.heap, tree.nodes
    first, last, slot = heap[0], heap[queued - 1], 0
    while 2 * slot + 2 < queued:
        child = 2 * slot + 1
        if child + 2 < queued and nodes[heap[child + 1], RANK] < nodes[heap[child], RANK]:
            child += 1
        if nodes[heap[child], RANK] >= nodes[last, RANK]:
            break
        heap[slot], slot = heap[child], child
    heap[slot] = last
    return int(first)
