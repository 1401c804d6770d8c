"""The rules that forms and the controller share, as pure functions that take `now` as a value."""
