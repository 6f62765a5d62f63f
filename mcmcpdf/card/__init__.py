"""The run card, validated."""

from mcmcpdf.card.card import Card
from mcmcpdf.card.loader import load_card

__all__ = ["Card", "load_card"]
