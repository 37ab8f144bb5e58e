"""Cuts a grouping that is too large for memory into blocks, within which groups are joined as in a small one."""

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.profiles import Labels, Profiles
from whosehand.matching.shortlist import ByWriter, Fetch

_PAGES_AT_ONCE = 512


def one_page_each(by_group: ByWriter, turn: int) -> Labels:
    """Choose a page to stand for each group, and another at each turn.

    Two such pages are, on average, as alike as their groups.
    """
    return by_group.order[np.cumsum(by_group.sizes) - by_group.sizes + turn % by_group.sizes]


def blocks_of(partners: NDArray[np.integer], distances: NDArray[np.integer], most: int) -> list[Labels]:
    """Share out rows among blocks of up to `most`, so that the nearest pairs stay together.

    Args:
        partners: For each row, the rows that are nearest to it; -1 for none.
        distances: How far each of those is.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    count, found = len(partners), partners >= 0
    starts = np.append(0, np.cumsum(found.sum(axis=1))).astype(np.int32)
    links = csr_array((distances[found] + 1.0, partners[found].astype(np.int32), starts), shape=(count, count))
    tree = minimum_spanning_tree(links, overwrite=True).tocoo()
    parents, sizes = list(range(count)), [1] * count

    def root(row: int) -> int:
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    nearest_first = np.argsort(tree.data, kind="stable")
    for one, other in zip(tree.row[nearest_first].tolist(), tree.col[nearest_first].tolist(), strict=True):
        a, b = root(one), root(other)
        if sizes[a] + sizes[b] <= most:
            parents[b] = a
            sizes[a] += sizes[b]
    roots = np.fromiter(map(root, range(count)), np.intp, count)
    cuts, end = [0], 0
    for size in np.unique(roots, return_counts=True)[1].tolist():
        if end + size - cuts[-1] > most:
            cuts.append(end)
        end += size
    return [np.sort(block) for block in np.split(np.argsort(roots, kind="stable"), cuts[1:])]


def averages(fetch: Fetch, by_group: ByWriter, groups: Labels) -> Profiles:
    """Give `Profiles.averaged` of some groups, fetching a few of their pages at a time."""
    sizes = by_group.sizes[groups]
    pages = np.concatenate([by_group.of(group) for group in groups.tolist()])
    places, shape = np.repeat(np.arange(len(groups)), sizes), fetch(pages[:1])
    vectors = np.zeros((len(groups), shape.vectors.shape[1]), np.float32)
    quality = np.zeros((len(groups), shape.quality.shape[1]))
    for start in range(0, len(pages), _PAGES_AT_ONCE):
        labels = places[start : start + _PAGES_AT_ONCE]
        rows = slice(labels[0], labels[-1] + 1)
        part = fetch(pages[start : start + _PAGES_AT_ONCE]).averaged(labels - labels[0])
        shares = (np.bincount(labels - labels[0]) / sizes[rows])[:, None]
        vectors[rows] += shares.astype(np.float32) * part.vectors
        quality[rows] += shares * part.quality
    return Profiles(vectors, quality)
