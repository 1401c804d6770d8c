"""For the strings of one object together."""

MAX_CPU_SECONDS = 2
MAX_CHARACTERS = 2**20
MAX_MEMORY_BYTES = 512 * 2**20
# For one string: turns of a loop, and calls of functions.
MAX_STEPS = 10_000
