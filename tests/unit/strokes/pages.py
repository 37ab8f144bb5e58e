"""Synthetic pages and their signatures, made once."""

from functools import cache

from whosehand.ink.handwriting import find_ink
from whosehand.methods.protocol import Page, sign
from whosehand.methods.strokes.method import Strokes
from whosehand.synthetic.pages import write_page


@cache
def page(writer, seed):
    return write_page(writer, seed)


@cache
def ink(writer, seed):
    return find_ink(page(writer, seed))


@cache
def signature(writer, seed):
    return signed(page(writer, seed))


def signed(grey):
    return sign(Strokes(), Page(grey))


def cosine(a, b):
    return float(a["vector"].astype(float) @ b["vector"].astype(float))
