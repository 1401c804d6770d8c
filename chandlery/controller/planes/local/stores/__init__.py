"""The second, encrypted copy of the local plane's backups and archives, in S3 stores."""
