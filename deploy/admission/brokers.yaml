# A project needs the provider's permission to have brokers. A broker with services cannot be deleted.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-brokers
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [chandlery.internal]
        apiVersions: ["*"]
        operations: [CREATE, DELETE]
        resources: [clusterservicebrokers, servicebrokers]
  variables:
    - name: own
      expression: request.resource.resource == 'servicebrokers'
  validations:
    - expression: >-
        object == null || !variables.own
        || namespaceObject.metadata.?annotations[?'chandlery.internal/own-brokers'].orValue('') == 'true'
      message: The provider has not allowed this project brokers of its own.
      reason: Forbidden
    - expression: >-
        oldObject == null || oldObject.?status.?services.orValue(0) == 0
        || (variables.own && namespaceObject.status.phase == 'Terminating')
      messageExpression: >-
        oldObject.metadata.name + ' runs ' + string(oldObject.status.services) + ' service(s). Delete them first.'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-brokers
spec:
  policyName: chandlery-brokers
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-broker-credentials
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE, DELETE]
        resources: [secrets]
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: chandlery-brokers}
  matchConditions:
    - name: a-person
      expression: request.userInfo.username.startsWith('system:serviceaccount:chandlery-users:')
  validations:
    - expression: authorizer.group('chandlery.internal').resource('clusterservicebrokers').check('create').allowed()
      message: Only providers keep credentials here.
      reason: Forbidden
    # The API server returns the whole Secret for a deletion that has to wait, even in a dry run.
    - expression: >-
        oldObject == null || (size(oldObject.metadata.?finalizers.orValue([])) == 0
          && dyn(request.options).?propagationPolicy.orValue('Background') == 'Background'
          && !dyn(request.options).?orphanDependents.orValue(false))
      message: A broker's Secret can be deleted only with --cascade=background, and only while it has no finalizer.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-broker-credentials
spec:
  policyName: chandlery-broker-credentials
  validationActions: [Deny]
---
# Asking the broker to remove a service is a deletion, so deletion protection applies.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-brokered-services
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [managedservices]
  variables:
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: asked
      expression: "'chandlery.internal/deprovision' in variables.annotations"
    - name: wasAsked
      expression: oldObject != null && 'chandlery.internal/deprovision' in oldObject.metadata.?annotations.orValue({})
  validations:
    - expression: has(object.spec.classRef.kind) || !(variables.asked || 'chandlery.internal/abandon' in variables.annotations)
      message: Only a service that a broker runs can be deprovisioned or abandoned.
    - expression: "!variables.asked || variables.annotations['chandlery.internal/deprovision'] == object.metadata.name"
      message: Set chandlery.internal/deprovision to the service's name.
    - expression: variables.annotations[?'chandlery.internal/abandon'].orValue('true') == 'true'
      message: Set chandlery.internal/abandon to true, or leave it out.
    - expression: >-
        !variables.asked || variables.wasAsked || oldObject == null || !oldObject.spec.?deletionProtection.orValue(false)
      message: This service is protected. Set spec.deletionProtection to false before deleting it.
      reason: Forbidden
    - expression: "!variables.asked || !object.spec.?deletionProtection.orValue(false)"
      message: A service cannot be protected while its broker is asked to remove it.
      reason: Forbidden
    - expression: >-
        variables.asked || !variables.wasAsked
        || request.userInfo.username == 'system:serviceaccount:chandlery-system:chandlery-controller'
      message: The broker has been asked to remove this service, and that cannot be taken back.
      reason: Forbidden
    - expression: >-
        !('chandlery.internal/abandon' in variables.annotations) || variables.asked || has(object.metadata.deletionTimestamp)
      message: Only a service that is being deleted can be abandoned.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-brokered-services
spec:
  policyName: chandlery-brokered-services
  validationActions: [Deny]
