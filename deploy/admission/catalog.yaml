# A catalog object cannot be deleted while placed services use it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-catalog-in-use
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [managedserviceclasses, managedserviceplans, servicefamilybundles, servicedataplanes]
  validations:
    - expression: oldObject.?status.?services.orValue(0) == 0
      messageExpression: >-
        oldObject.metadata.name + ' is in use by ' + string(oldObject.status.services)
        + ' service(s). To stop new ones, disable the plan or pause the data plane.'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-catalog-in-use
spec:
  policyName: chandlery-catalog-in-use
  validationActions: [Deny]
---
# Refuses the simplest contradictions in a plan. The controller reports the others in the
# plan's status, and `chandlery catalog check` finds all of them before they are applied.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-plans
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [managedserviceplans]
  variables:
    - name: capacity
      expression: object.spec.capacity
    - name: topology
      expression: object.spec.?topology.orValue({})
    # Each list must be in ascending order. Equal values are allowed.
    - name: sizes
      expression: >-
        [[dyn(variables.capacity.storage), variables.capacity.?maxStorage.orValue(variables.capacity.storage)]]
        + (has(variables.capacity.computeBounds) ? [
          [dyn(variables.capacity.computeBounds.minCPU), variables.capacity.cpu, variables.capacity.computeBounds.maxCPU],
          [dyn(variables.capacity.computeBounds.minMemory), variables.capacity.memory, variables.capacity.computeBounds.maxMemory]
        ] : [])
  validations:
    - expression: variables.sizes.all(sizes, sizes.all(size, isQuantity(string(size))))
      message: Every size under spec.capacity must be a quantity, such as 500m or 10Gi.
    - expression: >-
        variables.sizes.all(sizes, !sizes.all(size, isQuantity(string(size))) || [1, size(sizes) - 1].all(i,
          quantity(string(sizes[i - 1])).compareTo(quantity(string(sizes[i]))) <= 0))
      message: Each default under spec.capacity must lie within its own bounds.
    - expression: >-
        ['Instances', 'Shards', 'ReplicasPerShard'].all(counted,
          ['min', 'default', 'max'].filter(end, (end + counted) in variables.topology)
          .map(end, int(variables.topology[end + counted])).isSorted())
      message: Each default under spec.topology must lie within its own bounds.
    - expression: >-
        object.spec.?operations.?autoApprove.orValue([]).all(each, each in object.spec.?operations.?allowed.orValue([]))
      message: spec.operations.autoApprove may name only what spec.operations.allowed does.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-plans
spec:
  policyName: chandlery-plans
  validationActions: [Deny]
