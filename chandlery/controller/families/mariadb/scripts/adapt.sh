# The operator founds a Galera cluster on the member that is safe to bootstrap. Others copy it.
printf 'version: 2.1\nuuid: %s\nseqno: 1\nsafe_to_bootstrap: 1\n' \
  "$(</proc/sys/kernel/random/uuid)" >"$DATA/grastate.dat"
