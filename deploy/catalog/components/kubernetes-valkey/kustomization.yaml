# The Valkey plans, as StatefulSets. There is no operator. List it after kubernetes-plane.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../valkey
patches:
  - target: {kind: ManagedServicePlan, name: valkey-.*}
    patch: |-
      apiVersion: services.kube-dc.com/v1alpha1
      kind: ManagedServicePlan
      metadata:
        name: any
        annotations: {services.kube-dc.com/console: disabled}
      spec:
        revision: kubernetes-1
        engineVersion: 9.1.0
        allowedImages: ["valkey/valkey:9.0.3", "valkey/valkey:9.1.0"]
        capacity: {storageAllocationMode: Volume}
  - target: {kind: ManagedServicePlan, name: valkey-.*}
    patch: |-
      - {op: add, path: /spec/operations/allowed/-, value: MinorUpgrade}
