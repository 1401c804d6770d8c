"""The local data plane, which runs engines as processes under supervisord."""
