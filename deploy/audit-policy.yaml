# What the API server logs for Chandlery's audit record: people's own requests. What the console
# does for them is authenticated as the console, and recorded there. No Secret's content is logged.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
omitManagedFields: true
rules:
  - level: None
    users: [kube-controller-manager, "system:apiserver"]
  - level: RequestResponse
    userGroups: ["system:serviceaccounts:chandlery-users", "system:masters"]
    verbs: [create, update, patch, delete, deletecollection]
    resources:
      - group: services.kube-dc.com
      - group: chandlery.internal
      - {group: operator.kubernetes-tenants.org, resources: [tenantregistries, tenanttemplates]}
  - level: Metadata
    userGroups: ["system:serviceaccounts:chandlery-users", "system:masters"]
    resources:
      - group: services.kube-dc.com
      - group: chandlery.internal
      - group: operator.kubernetes-tenants.org
      - {group: "", resources: [secrets]}
  - level: None
