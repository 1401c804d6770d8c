forgejo() {
  "$FORGEJO" --config "$CONFIG/app.ini" "$@"
}

fail() {
  echo "$1"
  exit 1
}

# Leaves the volume with its folders, its keys, and a database of this release.
prepare() {
  mkdir -p "$HOME" "$TMPDIR" "$DATA/repos" "$DATA/data" "$DATA/keys"
  for key in data/SECRET_KEY keys/INTERNAL_TOKEN keys/JWT_SECRET keys/LFS_JWT_SECRET; do
    [ -s "$DATA/$key" ] || forgejo generate secret "${key#*/}" >"$DATA/$key"
  done
  forgejo migrate
}
