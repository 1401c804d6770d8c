# Makes an empty server in $DATA.
mariadb-install-db "$@" --skip-test-db --skip-name-resolve >/dev/null
