"""Level-triggered steps, one module a kind: read, observe, take one step, record it."""
