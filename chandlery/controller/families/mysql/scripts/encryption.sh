# A copy of a server's files holds its accounts, and a tenant may be able to read and write the
# bucket. So the archive is encrypted and signed with $BACKUP_KEY, which stays in the cluster.

ARCHIVE=data.zst.enc

cipher() {
  openssl enc -aes-256-ctr -pbkdf2 -pass env:BACKUP_KEY "$@"
}

signature() {
  sha256sum "$ARCHIVE" about.txt events.txt |
    openssl dgst -sha256 -r -hmac "signing ${BACKUP_KEY:?The key of this backup is missing.}"
}

# series_of TEXT: prints the first two numbers of the version in it, such as 11.4.
series_of() {
  [[ $1 =~ [0-9]+\.[0-9]+ ]]
  echo "${BASH_REMATCH[0]}"
}
