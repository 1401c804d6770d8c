# RBAC lets the controller write workloads cluster-wide. This limits it to its engines' namespaces.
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
      - apiGroups: [services.kube-dc.com, chandlery.internal, coordination.k8s.io, operator.kubernetes-tenants.org]
        apiVersions: ["*"]
        operations: ["*"]
        resources: ["*"]
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: ["*"]
        resources: [secrets, events]
      # Checked in registries.yaml.
      - apiGroups: ["", rbac.authorization.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [serviceaccounts, rolebindings]
    namespaceSelector:
      matchExpressions:
        - {key: chandlery.internal/engines-of, operator: DoesNotExist}
  matchConditions:
    - name: the-controller
      expression: request.userInfo.username == 'system:serviceaccount:chandlery-system:chandlery-controller'
    # bindings.yaml checks these.
    - name: not-a-projection
      expression: >-
        !(request.operation == 'UPDATE' && request.resource.group == 'apps'
          && request.resource.resource in ['deployments', 'statefulsets'])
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
---
# Limits the controller's Secrets. Otherwise it could obtain the token of any ServiceAccount.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-controller-secrets
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [secrets]
  matchConditions:
    - name: the-controller
      expression: request.userInfo.username == 'system:serviceaccount:chandlery-system:chandlery-controller'
  validations:
    - expression: object.type in ['Opaque', 'kubernetes.io/tls', 'kubernetes.io/basic-auth']
      message: The controller writes no Secret of that type.
      reason: Forbidden
    - expression: >-
        namespaceObject.metadata.?labels.orValue({}).exists(key,
          key in ['chandlery.internal/project', 'chandlery.internal/engines-of'])
        || (request.namespace == 'chandlery-brokers' && oldObject != null && object.?data == oldObject.?data)
      message: The controller writes Secrets only for projects and their engines. It may only annotate a broker's Secret.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-controller-secrets
spec:
  policyName: chandlery-controller-secrets
  validationActions: [Deny]
