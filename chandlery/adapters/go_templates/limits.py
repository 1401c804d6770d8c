"""Resource limits for rendering all the template strings of one object."""

MAX_CPU_SECONDS = 2
MAX_CHARACTERS = 2**20
MAX_MEMORY_BYTES = 512 * 2**20
# For one string: loop iterations and function calls.
MAX_STEPS = 10_000
