"""One folder for each engine family. `registry` lists them."""
