"""The commands that the server carries out itself, by giving the cart a way."""

from enum import StrEnum, auto


class Errand(StrEnum):
    GO_HOME = auto()
    CHARGE = auto()


ERRANDS = tuple(Errand)
