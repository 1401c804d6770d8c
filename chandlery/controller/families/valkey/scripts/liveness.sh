# A script that has written cannot be killed, and no tenant can stop the server.
case $(PATIENCE=30 ask "$LOCAL" PING) in
  BUSY*) exit 1 ;;
esac
