"""Files into documents: read each format into blocks, split those into pieces, store them."""

from knowledge.importing.blocks import Piece
from knowledge.importing.readers.markdown import split_markdown

__all__ = ["Piece", "split_markdown"]
