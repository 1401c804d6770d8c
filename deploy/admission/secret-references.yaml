# The controller sends these Secrets where the object says, so its author must be able to read them.
# Providers read no Secret, so the controller pins a ClusterServiceBroker's Secret to one destination.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-secret-references
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [chandlery.internal, operator.kubernetes-tenants.org]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [servicebrokers, tenantregistries]
  variables:
    - name: targets
      expression: >-
        [object, oldObject].map(each, each == null ? dyn([])
          : request.resource.resource == 'servicebrokers'
          ? dyn([dyn(each.spec.url), each.spec.?caBundle.orValue(''), each.spec.authInfo])
          : dyn([each.spec.source.?mysql.orValue({}), each.spec.source.?postgresql.orValue({}), dyn(each.spec.source.type)]))
    - name: secrets
      expression: >-
        request.resource.resource == 'servicebrokers'
        ? ['basic', 'bearer'].filter(key, key in object.spec.authInfo).map(key, object.spec.authInfo[key].secretRef.name)
        : ['mysql', 'postgresql'].filter(key, key in object.spec.source && has(object.spec.source[key].passwordRef))
          .map(key, object.spec.source[key].passwordRef.name)
  validations:
    - expression: >-
        variables.targets[0] == variables.targets[1] || variables.secrets.all(name,
          authorizer.group('').resource('secrets').namespace(request.namespace).name(name).check('get').allowed())
      messageExpression: >-
        'Only someone who may read the Secret ' + variables.secrets.join(' and ') + ' can choose where it is sent.'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-secret-references
spec:
  policyName: chandlery-secret-references
  validationActions: [Deny]
