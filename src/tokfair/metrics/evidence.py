"""When a language is "low sample": it has too little text to be compared with the others."""

FEWEST_SEGMENTS = 30
THIN_RULE = f"fewer than {FEWEST_SEGMENTS} segments, and under a quarter of the reference's"


def is_thin(segments: int, reference_segments: int) -> bool:
    """`segments` are those shared with the reference. With none there is no premium at all."""
    return 0 < segments < min(FEWEST_SEGMENTS, reference_segments / 4)
