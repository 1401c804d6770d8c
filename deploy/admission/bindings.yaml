---
# The controller reads and mounts Secrets for a binding's author, who must be able to read them too.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-bindings
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [servicebindings]
  matchConditions:
    - name: a-new-spec
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: >-
        !(has(object.spec.workload) || object.spec.?secretTransforms.orValue([]).exists(each, has(each.addKeysFrom)))
        || authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
      message: Only those who may read the project's Secrets may use spec.workload or addKeysFrom.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-bindings
spec:
  policyName: chandlery-bindings
  validationActions: [Deny]
---
# Limits what the controller may change in a workload that is not an engine's.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-projection
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [deployments, statefulsets]
    namespaceSelector:
      matchExpressions:
        - {key: chandlery.internal/engines-of, operator: DoesNotExist}
  matchConditions:
    - name: the-controller
      expression: request.userInfo.username == 'system:serviceaccount:chandlery-system:chandlery-controller'
  variables:
    - name: now
      expression: dyn(object.spec.template.spec)
    - name: before
      expression: dyn(oldObject.spec.template.spec)
    - name: containers
      expression: variables.now.?initContainers.orValue([]) + variables.now.containers
    - name: oldContainers
      expression: variables.before.?initContainers.orValue([]) + variables.before.containers
    - name: newVolumes
      expression: variables.now.?volumes.orValue([]).filter(each, !(each in variables.before.?volumes.orValue([])))
    # Each item is [new value, old value, the keys in which they may differ].
    - name: parts
      expression: >-
        [[dyn(object.metadata), dyn(oldObject.metadata), dyn(['generation', 'managedFields'])],
         [dyn(object.spec), dyn(oldObject.spec), dyn(['template'])],
         [dyn(object.spec.template.metadata), dyn(oldObject.spec.template.metadata), dyn(['annotations'])],
         [variables.now, variables.before, dyn(['volumes', 'initContainers', 'containers'])]]
  validations:
    - expression: "'chandlery.internal/project' in namespaceObject.metadata.?labels.orValue({})"
      message: The controller binds workloads only in projects.
      reason: Forbidden
    # After the label is removed, the controller can still remove what it added.
    - expression: >-
        oldObject.metadata.?labels[?'chandlery.internal/bindable'].orValue('') == 'true'
        || ('chandlery.internal/bindings' in oldObject.spec.template.metadata.?annotations.orValue({})
          && size(variables.newVolumes) == 0)
      message: The controller binds only workloads labelled chandlery.internal/bindable=true.
      reason: Forbidden
    - expression: >-
        variables.parts.all(part, [part[0], part[1]].all(side,
          side.all(key, key in part[2] || part[0][?key] == part[1][?key])))
        && variables.containers.map(each, each.name) == variables.oldContainers.map(each, each.name)
        && variables.containers.all(now, variables.oldContainers.all(before, now.name != before.name
          || [now, before].all(side, side.all(key, key in ['env', 'volumeMounts'] || now[?key] == before[?key]))))
        && variables.newVolumes.all(each, has(each.secret))
      message: The controller changes only a workload's Secret volumes, mounts, variables and pod annotations.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-projection
spec:
  policyName: chandlery-projection
  validationActions: [Deny]
