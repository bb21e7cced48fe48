"""The colours of the figures and the page. They are safe for colour-blind readers."""

import math

INK, FAINT, RULE, WITHHELD = "#1c2024", "#5b6470", "#dde1e6", "#d4d7db"

# Okabe and Ito's palette, with a darker yellow that shows on white.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8300")

# Each step doubles the premium. The scale is fixed, so a colour means the same in every report.
HEAT_PREMIUMS = (0.5, 1, 2, 4, 8, 16)
HEAT_COLOURS = (
    (146, 197, 222),
    (252, 251, 245),
    (254, 217, 142),
    (247, 142, 61),
    (176, 48, 38),
    (84, 10, 52),
)
HEAT_IS_DARK_FROM = 6.35


def heat(premium: float) -> str:
    place = min(max(math.log2(premium / HEAT_PREMIUMS[0]), 0), len(HEAT_COLOURS) - 1)
    step = min(int(place), len(HEAT_COLOURS) - 2)
    ends = zip(HEAT_COLOURS[step], HEAT_COLOURS[step + 1], strict=True)
    return "#" + "".join(f"{round(low + (high - low) * (place - step)):02x}" for low, high in ends)
