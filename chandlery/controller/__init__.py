"""The controller turns stored objects into running engines. Only it writes their status."""
