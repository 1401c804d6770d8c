# Makes an empty server in $DATA.
mysqld "$@" --initialize-insecure
