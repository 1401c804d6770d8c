# A Lua script that has written cannot be killed, and no tenant can stop the server.
case $(TIMEOUT_SECONDS=30 query "$LOCAL" PING) in
  BUSY*) exit 1 ;;
esac
