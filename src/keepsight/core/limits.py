"""What is refused, so that a wrong number or a damaged header cannot take all the memory."""

MOST_FRAMES = 10**9  # over a year at 30 frames a second
MOST_VALUE = 1e9  # far past any image, and small enough that areas and variances stay exact enough
MOST_IDENTITY = 2**53  # past which floats are not exact
MOST_ROWS, MOST_TEXT_BYTES = 100_000_000, 8 * 2**30  # of one file
MOST_OBJECTS = 100_000  # in one frame
MOST_PAIRS = 3_000_000  # of objects in one frame that overlap, or may match
MOST_POINTS = 50_000_000  # in one scan
