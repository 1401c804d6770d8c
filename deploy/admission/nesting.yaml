# Free-form parameters nest only a few levels deep. The API server would store thousands of
# levels, which no reader of ours could parse.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-nesting
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [managedservices, serviceoperations, servicebindings]
      - apiGroups: [chandlery.internal]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [brokerpresets]
  variables:
    - name: forABroker
      expression: >-
        request.resource.resource in ['servicebindings', 'brokerpresets'] || dyn(object.spec).?classRef.?kind.hasValue()
  validations:
    # CEL has no recursion. At each level a value is a map, a list of plain values, or plain.
    - expression: >-
        variables.forABroker || [object.spec.?parameters.orValue({})]
        .map(own, request.resource.resource == 'serviceoperations'
          ? [own, dyn(object.spec).?restore.?target.?parameters.orValue({})] : [own])[0].all(a, a.map(k, a[k]).all(b,
          type(b) == list ? b.all(x, type(x) != map && type(x) != list) : type(b) != map || b.map(k, b[k]).all(c,
          type(c) == list ? c.all(x, type(x) != map && type(x) != list) : type(c) != map || c.map(k, c[k]).all(d,
          type(d) == list ? d.all(x, type(x) != map && type(x) != list) : type(d) != map || d.map(k, d[k]).all(e,
          type(e) != map && type(e) != list)))))
      message: spec.parameters may nest four maps deep, and its lists hold plain values only.
    - expression: >-
        !variables.forABroker || [dyn(object.spec.?parameters.orValue({}))].all(a,
          (type(a) == map ? dyn(a.map(k, a[k])) : type(a) == list ? a : dyn([])).all(b,
          (type(b) == map ? dyn(b.map(k, b[k])) : type(b) == list ? b : dyn([])).all(c,
          (type(c) == map ? dyn(c.map(k, c[k])) : type(c) == list ? c : dyn([])).all(d,
          (type(d) == map ? dyn(d.map(k, d[k])) : type(d) == list ? d : dyn([])).all(e,
          (type(e) == map ? dyn(e.map(k, e[k])) : type(e) == list ? e : dyn([])).all(f,
          (type(f) == map ? dyn(f.map(k, f[k])) : type(f) == list ? f : dyn([])).all(g,
          type(g) != map && type(g) != list)))))))
      message: spec.parameters may nest maps and lists six deep.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-nesting
spec:
  policyName: chandlery-nesting
  validationActions: [Deny]
