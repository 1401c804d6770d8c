"""Holds the level-triggered reconcilers. They observe, take one step, and record it."""
