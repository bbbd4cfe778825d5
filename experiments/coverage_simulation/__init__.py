"""How often intervals, bands and tests hold what they claim, on populations whose true curves are known."""
