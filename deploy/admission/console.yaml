---
# The console touches only namespaces that were labelled as projects when they were created.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-console-namespaces
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [namespaces]
  matchConditions:
    - name: the-console
      expression: request.userInfo.username == 'system:serviceaccount:chandlery-system:chandlery-console'
  validations:
    - expression: >-
        [object, oldObject].all(each, each == null
          || (each.metadata.?labels[?'chandlery.internal/project'].orValue('') == 'true'
            && !each.metadata.name.matches('^(kube|chandlery)-')))
      message: The console may touch only project namespaces.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-console-namespaces
spec:
  policyName: chandlery-console-namespaces
  validationActions: [Deny]
---
# The console binds project roles in projects, staff roles cluster-wide, and both to people only.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-console-bindings
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [rolebindings, clusterrolebindings]
  matchConditions:
    - name: the-console
      expression: request.userInfo.username == 'system:serviceaccount:chandlery-system:chandlery-console'
  variables:
    - name: staff
      expression: request.resource.resource == 'clusterrolebindings'
    - name: roles
      expression: >-
        variables.staff ? ['chandlery-provider', 'chandlery-support']
        : ['chandlery-admin', 'chandlery-developer', 'chandlery-project-manager', 'chandlery-user']
  validations:
    - expression: >-
        variables.staff || (has(namespaceObject.metadata.labels)
          && namespaceObject.metadata.labels[?'chandlery.internal/project'].orValue('') == 'true')
      message: The console may bind roles only in project namespaces.
      reason: Forbidden
    - expression: >-
        [object, oldObject].all(binding, binding == null
          || (binding.roleRef.kind == 'ClusterRole' && binding.roleRef.name in variables.roles
            && binding.?subjects.orValue([]).all(subject,
              subject.kind == 'ServiceAccount' && subject.?namespace.orValue('') == 'chandlery-users')))
      message: The console may bind only Chandlery's roles, and only to people.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-console-bindings
spec:
  policyName: chandlery-console-bindings
  validationActions: [Deny]
