# The operator starts Galera on the member that is marked safe to bootstrap. The others copy it.
printf 'version: 2.1\nuuid: %s\nseqno: 1\nsafe_to_bootstrap: 1\n' \
  "$(</proc/sys/kernel/random/uuid)" >"$DATA/grastate.dat"
