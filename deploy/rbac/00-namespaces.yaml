apiVersion: v1
kind: Namespace
metadata:
  name: chandlery-system
---
# One ServiceAccount for each person, and nothing else.
apiVersion: v1
kind: Namespace
metadata:
  name: chandlery-users
---
# The credentials of the provider's brokers, and nothing else.
apiVersion: v1
kind: Namespace
metadata:
  name: chandlery-brokers
