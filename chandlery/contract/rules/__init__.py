"""Pure functions of values, `now` included. Forms and the controller call the same ones."""
