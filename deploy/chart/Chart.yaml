apiVersion: v2
name: chandlery
description: A self-service console for managed databases.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
