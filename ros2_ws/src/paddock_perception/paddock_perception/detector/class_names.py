"""Maps the names that teams give their classes to card ids."""

import re
from collections.abc import Collection, Sequence

from paddock_core.arena.cards import BULLSEYE, NAMES
from paddock_core.errors import InputError

_IDS = {name.lower(): card for card, name in NAMES.items()}
_DIGITS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_WORDS = {
    **_IDS,
    **{str(card): card for card in NAMES},
    **{word: card for card, word in enumerate(_DIGITS, _IDS["1"])},
    **dict.fromkeys(("circle", "dot"), _IDS["stop"]),
    **dict.fromkeys(("bull", "bulls", "target", "marker", "0", "10", "99"), BULLSEYE),
}
_FILLERS = (
    "alphabet", "arrow", "card", "digit", "eye", "id", "image", "img", "letter", "number", "num",
    "sign", "old", "new", "black", "blue", "green", "red", "white", "yellow",
)  # fmt: skip
_FILLER = re.compile("|".join(_FILLERS))
_SHOWN = 8


def card_id(name: str) -> int | None:
    """`20`, `A`, `Alphabet A` and `id20_A` are all 20. Every word must point to the one card."""
    cards = set(map(_WORDS.get, _words(name)))
    return cards.pop() if len(cards) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", _FILLER.sub(" ", name.lower().replace("'", "")))


def card_ids(names: Sequence[str], renames: str = "") -> tuple[int, ...]:
    """One id for each class. `renames` is as in `perception.class_names`: `99=bullseye,L=left`."""
    given = {}
    for entry in filter(str.strip, renames.split(",")):
        name, _, card = (part.strip() for part in entry.rpartition("="))
        if name not in names or card_id(card) is None:
            raise InputError(
                f"perception.class_names has {entry!r}; expected one of the classes, "
                "then =, then a card, such as 99=bullseye"
            )
        given[name] = card
    cards = [card_id(given.get(name, name)) for name in names]
    if unknown := [name for name, card in zip(names, cards, strict=True) if card is None]:
        more = f" and {len(unknown) - _SHOWN} more" if len(unknown) > _SHOWN else ""
        raise InputError(
            f"these class names are no card's: {', '.join(map(repr, unknown[:_SHOWN]))}{more}. "
            "Use ids (11 to 41) or symbols (1, A, left, stop, bullseye), or say what they "
            f"stand for, as in --set 'perception.class_names={unknown[0]}=bullseye'"
        )
    ids = tuple(card for card in cards if card is not None)
    _refuse_twins(names, ids, given)
    return ids


def _refuse_twins(names: Sequence[str], ids: Sequence[int], renamed: Collection[str]) -> None:
    """Classes that are named by their index would otherwise pass for digits and bullseyes."""
    bare = {name: " ".join(_words(name)) for name in names if name not in renamed}
    if names and list(bare.values()) == [str(index) for index in range(len(names))]:
        raise InputError(
            f"its classes are named 0 to {len(names) - 1}, which could be cards or only their "
            "places in the list; say what each stands for, as in "
            "--set 'perception.class_names=0=A,1=left'"
        )
    first: dict[int, str] = {}
    for name, card in zip(names, ids, strict=True):
        if bare.get(name, "").isdecimal() and bare[first.setdefault(card, name)] != bare[name]:
            raise InputError(
                f"the classes {first[card]!r} and {name!r} would both be the card "
                f"{NAMES[card]}; say what each stands for, "
                f"as in --set 'perception.class_names={first[card]}=A,{name}=left'"
            )


def listed_names(names: object) -> list[str]:
    """Ultralytics writes a list, or a mapping from 0, 1, 2 and so on."""
    if isinstance(names, dict):
        by_index = {str(index): name for index, name in names.items()}
        names = [by_index.get(str(index)) for index in range(len(by_index))]
    if not isinstance(names, list) or not names or None in names:
        raise InputError("it does not list its class names, numbered from 0")
    return [str(name) for name in names]
