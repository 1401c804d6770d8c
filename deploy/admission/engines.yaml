# The controller's rights over workloads hold in the whole cluster. This keeps them to its own part.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-engines
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: ["*"]
        scope: Namespaced
    excludeResourceRules:
      - apiGroups: [services.kube-dc.com, chandlery.internal, coordination.k8s.io]
        apiVersions: ["*"]
        operations: ["*"]
        resources: ["*"]
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: ["*"]
        resources: [secrets, events]
    namespaceSelector:
      matchExpressions:
        - {key: chandlery.internal/engines-of, operator: DoesNotExist}
  matchConditions:
    - name: the-controller
      expression: request.userInfo.username == 'system:serviceaccount:chandlery-system:chandlery-controller'
  validations:
    - expression: "false"
      message: The controller runs workloads only in the namespaces that it made for engines.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-engines
spec:
  policyName: chandlery-engines
  validationActions: [Deny]
