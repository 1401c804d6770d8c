"""One attempt to send one delivery. Each channel has a `send` that returns an `Outcome`."""
