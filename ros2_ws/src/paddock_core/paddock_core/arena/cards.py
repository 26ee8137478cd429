"""The cards on the obstacles: their size, ids and names."""

CARD_SIDE_M = 0.06
BULLSEYE = 41

NAMES: dict[int, str] = dict(
    enumerate([*"123456789ABCDEFGHSTUVWXYZ", "up", "down", "right", "left", "stop", "bullseye"], 11)
)
SYMBOLS = tuple(card for card in NAMES if card != BULLSEYE)
