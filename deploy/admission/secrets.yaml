---
# Users may write their own Opaque Secrets, but not those that the controller delivers.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-secrets
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [secrets]
  matchConditions:
    - name: a-person-or-their-registry
      expression: request.userInfo.username.matches('^system:serviceaccount:(chandlery-users:.*|[^:]*:chandlery-registry)$')
  validations:
    # Any other type could make the cluster fill it with a ServiceAccount's token.
    - expression: object == null || object.type == 'Opaque'
      message: Only Opaque Secrets may be written in a project.
      reason: Forbidden
    # A broker's Secret may be deleted, with the controller's note of where it is sent.
    - expression: >-
        [object, oldObject].all(secret, secret == null
          || [secret.metadata.?labels.orValue({}), secret.metadata.?annotations.orValue({})].all(keys,
            !keys.exists(k, k.matches('^(services[.]kube-dc[.]com|chandlery[.]internal)/')
              && !(object == null && k == 'chandlery.internal/sent-to'))))
      message: Secrets marked with services.kube-dc.com/ or chandlery.internal/ belong to the controller. To remove one, delete its ServiceBinding.
      reason: Forbidden
    - expression: object == null || size(object.metadata.?finalizers.orValue([])) == 0
      message: Finalizers belong to the controller.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-secrets
spec:
  policyName: chandlery-secrets
  validationActions: [Deny]
