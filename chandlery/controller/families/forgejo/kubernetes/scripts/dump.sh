forgejo dump --type tar.gz --file "$WORK/dump.tar.gz" --tempdir "$TRIAL" \
  --skip-log --skip-custom-dir
# A push can get between a branch and its commits. The Job then tries again.
unpack "$TRIAL"

cd "$WORK"
sha256sum dump.tar.gz forgejo.db repositories >SHA256SUMS
