"""Each of our parsers gives a value or its own clear error, whatever it is given."""
