"""Quick, rough searches, whose finds are then scored exactly. They work in whole numbers, so no rounding varies.

FAISS is imported when it is first needed, which a small archive never does.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.profiles import Labels, Vectors, spread

Codes = NDArray[np.uint8]

_SCALE = 12  # steps of a byte for the root mean square of a unit vector's entries, so that few are clipped
_ROWS_AT_ONCE = 1024  # they stay in the processor's cache
_PER_CELL = 500
_COMPARED = 30_000  # pages, roughly, that one is compared with; all of them, if there are no more


def signs_of(vectors: NDArray[np.floating]) -> Codes:
    """Keep one bit of each entry. The share of bits in which two rows differ follows the angle between them."""
    return np.packbits(vectors > 0, axis=1)


def differing_bits(signs: Codes, of_page: Codes) -> NDArray[np.int32]:
    """Count the bits in which each row of `signs` differs from one page's."""
    words, wanted, counts = signs.view(np.uint64), of_page.view(np.uint64), np.empty(len(signs), np.int32)
    for start in range(0, len(signs), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        counts[rows] = np.bitwise_count(words[rows] ^ wanted).sum(axis=1, dtype=np.uint16)
    return counts


def bytes_of(vectors: Vectors) -> Codes:
    """Round each entry of rows of length one to a byte, of which 128 stands for zero."""
    return (np.clip(np.rint(vectors * (_SCALE * vectors.shape[1] ** 0.5)), -127, 127) + 128).astype(np.uint8)


def as_cosines(products: Vectors, width: int) -> Vectors:
    """Turn the products of rows of `bytes_of` into rough cosines."""
    return products / np.float32(_SCALE**2 * width)


def largest_products(codes: Codes, questions: Codes, wanted: NDArray[np.bool_], most: int) -> tuple[Labels, Vectors]:
    """Find the `most` of the `wanted` rows of `bytes_of` that have the largest product with each question.

    Returns:
        Their indices, or -1 where there are no more, and those products. Both are (questions, most), in no order.
    """
    import faiss

    quantiser = faiss.ScalarQuantizer(codes.shape[1], faiss.ScalarQuantizer.QT_8bit_direct_signed)
    # Unlike an index, a scanner reads the rows where they are mapped. It keeps the best so far in our arrays.
    scanner, at = (
        quantiser.select_InvertedListScanner(faiss.METRIC_INNER_PRODUCT, None, False, None, False),
        faiss.swig_ptr,
    )
    asked, rows = questions.astype(np.float32) - 128, np.flatnonzero(wanted).astype(np.int64)
    found, products = np.full((len(asked), most), -1, np.int64), np.full((len(asked), most), -np.inf, np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = rows[start : start + _ROWS_AT_ONCE]
        theirs = codes[block[0] : block[-1] + 1] if block[-1] - block[0] == len(block) - 1 else codes[block]
        for question, best, largest in zip(asked, found, products, strict=True):
            scanner.set_query(at(question))
            scanner.scan_codes(len(block), at(theirs), at(block), at(largest), at(best), most)
    return found, products


class SignIndex:
    """Finds the pages whose signs are nearest to a page's, in a time that does not grow with their number.

    Pages are sorted into cells round some of them, and only the nearest cells are searched. So among very many pages a
    near one can be missed, and another `turn` misses others.

    Args:
        signs: Gives `signs_of` the pages at some indices.
        pages: The indices of the pages to search among.
    """

    def __init__(self, signs: Callable[[Labels], Codes], pages: Labels, turn: int = 0) -> None:
        import faiss

        centres = signs(pages[(spread(len(pages), -(-len(pages) // _PER_CELL)) + turn) % len(pages)])
        self._cells = faiss.IndexBinaryFlat(8 * centres.shape[1])
        self._cells.add(centres)
        self._index = faiss.IndexBinaryIVF(self._cells, self._cells.d, len(centres))
        self._index.nprobe = _COMPARED // _PER_CELL
        for start in range(0, len(pages), _COMPARED):
            block = pages[start : start + _COMPARED]
            self._index.add_with_ids(signs(block), block)

    def nearest(self, signs: Codes, most: int) -> tuple[Labels, NDArray[np.int32]]:
        """Find the nearest pages to each row, nearest first and -1 for none, and the bits in which they differ."""
        # Cell by cell is twice as quick, but unless there are more rows than cells, FAISS then writes past a buffer.
        self._index.per_invlist_search = len(signs) > self._index.nlist
        bits, found = self._index.search(signs, most)
        return found, bits
