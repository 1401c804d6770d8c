# Writes the clone in $DATA to the standard output. Without ".", tar leaves the target's mode alone.
(cd "$DATA" && tar --create -- *) | zstd -1 --quiet
