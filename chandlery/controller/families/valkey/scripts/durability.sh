# Whether another member has been in step since it started, and may hold more than this one's disk.
outlived() {
  for each in $OTHERS; do
    info=$(ask "$each" INFO replication)
    case "$(field "$info" role)/$(field "$info" master_link_down_since_seconds)" in
      master/ | slave/ | slave/[0-9]*) return 0 ;;
    esac
  done
  return 1
}

# FILE…: whether these settings put every write on the disk before it is acknowledged.
is_durable() {
  grep -qx 'appendonly "yes"' "$@" && grep -qx 'appendfsync "always"' "$@"
}
