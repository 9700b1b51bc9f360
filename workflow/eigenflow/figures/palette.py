"""The colours of every figure: Okabe and Ito's, which stay apart with colour blindness."""

BLUE, VERMILION, GREEN, PINK, ORANGE, SKY = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
)  # fmt: skip
INK, DIM, GREY, SILVER, PALE = "#222222", "#666666", "#8C8C8C", "#B0B0B0", "#D0D0D0"

GROUP_COLOURS = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, INK)
# Seven colours and eight shapes, both taken in turn, give 56 different symbols.
GROUP_MARKERS = ("o", "^", "s", "D", "v", "P", "X", "<")

AMOUNTS, SHARES, SIGNED = "viridis", "Blues", "RdBu"  # matplotlib's colour maps
