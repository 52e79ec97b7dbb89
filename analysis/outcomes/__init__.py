"""Each participant's scores, who is analysed, and descriptions of them."""
