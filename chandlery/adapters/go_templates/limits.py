"""For the strings of one object together."""

SECONDS = 2
MOST_CHARACTERS = 2**20
MOST_BYTES_OF_MEMORY = 512 * 2**20
# For one string: turns of a loop, and calls of functions.
MOST_STEPS = 10_000
