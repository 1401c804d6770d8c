"""The controller: it turns stored objects into running engines, and alone writes status."""
