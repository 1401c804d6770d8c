# Unpacks the dump into that folder, and proves that it has every repository of the database.
unpack() {
  tar -xzf "$WORK/dump.tar.gz" -C "$1" || fail "The dump is damaged, or too large for the volume."
  [ -s "$1/data/SECRET_KEY" ] || fail "The dump lacks the key to its database."
  while read -r name; do
    [ -d "$1/repos/$name.git" ] || fail "The dump lacks the repository $name."
    check "$1/repos" "$name"
    [ ! -d "$1/repos/$name.wiki.git" ] || check "$1/repos" "$name.wiki"
  done <"$WORK/repositories"
}

check() {
  git --git-dir "$1/$2.git" fsck --connectivity-only --no-reflogs --no-dangling ||
    fail "The repository $2 is not whole in the dump: git fsck refuses it."
}
