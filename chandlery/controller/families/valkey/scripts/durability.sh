# Succeeds if a peer has been in sync since it started, and so may have newer data than this disk.
peer_has_newer_data() {
  for peer in $OTHERS; do
    info=$(query "$peer" INFO replication)
    case "$(info_field "$info" role)/$(info_field "$info" master_link_down_since_seconds)" in
      master/ | slave/ | slave/[0-9]*) return 0 ;;
    esac
  done
  return 1
}

# is_durable FILE…: succeeds if these settings sync every write before it is acknowledged.
is_durable() {
  grep -qx 'appendonly "yes"' "$@" && grep -qx 'appendfsync "always"' "$@"
}
