"""The API as typed Python, and every rule that the console and the controller share."""
