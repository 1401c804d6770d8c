---
# Delete guards. A terminating namespace is exempt, or it would never finish.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-deletion
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [managedservices, serviceoperations]
  variables:
    - name: terminating
      expression: namespaceObject.status.phase == 'Terminating'
  validations:
    - expression: >-
        variables.terminating || request.resource.resource != 'managedservices'
        || !oldObject.spec.?deletionProtection.orValue(false)
      message: This service is protected. Set spec.deletionProtection to false before deleting it.
      reason: Forbidden
    - expression: >-
        request.userInfo.username != 'system:serviceaccount:chandlery-system:chandlery-controller'
        || request.resource.resource != 'managedservices'
        || (has(oldObject.spec.classRef.kind) && 'chandlery.internal/deprovision' in oldObject.metadata.?annotations.orValue({}))
      message: The controller deletes only a service that its broker was asked to remove.
      reason: Forbidden
    - expression: >-
        variables.terminating || request.resource.resource != 'serviceoperations'
        || oldObject.?status.?phase.orValue('') in ['Succeeded', 'Failed', 'Rejected', 'Cancelled']
      message: Only a finished operation can be deleted. To withdraw it, annotate it services.kube-dc.com/cancel=true.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-deletion
spec:
  policyName: chandlery-deletion
  validationActions: [Deny]
