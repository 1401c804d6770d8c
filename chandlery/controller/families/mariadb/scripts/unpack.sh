# Makes a data folder in $DATA from the stream on the standard input.
zstd --decompress --quiet | mbstream --extract --directory="$DATA"
mariadb-backup --no-defaults --prepare --target-dir="$DATA"
