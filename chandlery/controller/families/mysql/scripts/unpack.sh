# Makes a data folder in $DATA from the clone on the standard input.
zstd --decompress --quiet | tar --extract --no-same-owner --directory="$DATA"
