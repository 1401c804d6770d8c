"""Commands authorise, validate, write and audit a change. The console and REST both call them."""
