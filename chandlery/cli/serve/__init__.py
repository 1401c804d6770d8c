"""The processes of a deployed Chandlery, one to a pod."""
