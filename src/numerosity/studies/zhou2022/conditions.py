"""The conditions of the preference task, as its tables name them."""

MAIN = "main"
SHUFFLED = "shuffled labels"
EQUAL_INK = "equal ink"
NO_INHIBITION = "no inhibition"
FIXED = "fixed weights"
AFTER_STDP = "after STDP"

RASTER_MS = 2000  # how much of a showing the table of spike times keeps
