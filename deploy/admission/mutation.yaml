# Refuses edits to immutable parameters. The controller lists them in each service's status,
# so this policy needs no knowledge of families.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-mutation
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [managedservices]
  variables:
    - name: now
      expression: object.spec.?parameters.orValue({})
    - name: before
      expression: oldObject.spec.?parameters.orValue({})
    # A path has one key or two. Its old and new values are each [value], or [] if absent.
    - name: edited
      expression: >-
        variables.now == variables.before ? [] : oldObject.?status.?fixedParameters.orValue([]).filter(path,
          [path.split('.')].exists(keys,
            [[variables.now, variables.before]
              .map(side, size(keys) == 1 ? side : side[?keys[0]].orValue({}))
              .map(holder, type(holder) == map && keys[size(keys) - 1] in holder ? [holder[keys[size(keys) - 1]]] : [])
            ].exists(pair, pair[0] != pair[1])))
  validations:
    - expression: size(variables.edited) == 0
      messageExpression: "'spec.parameters.' + variables.edited[0] + ' cannot be edited after creation.'"
    - expression: >-
        object.spec.?engineVersion == oldObject.spec.?engineVersion || has(object.spec.classRef.kind)
        || oldObject.?status.?pins.?plan.?operations.?declarativeChanges.orValue(false)
      message: engineVersion cannot be edited after creation on this plan. Request an upgrade operation.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-mutation
spec:
  policyName: chandlery-mutation
  validationActions: [Deny]
