# Free-form parameters nest at most four maps deep. The API server would store thousands of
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
  validations:
    # CEL has no recursion. At each level a value is a map, a list of plain values, or plain.
    - expression: >-
        [object.spec.?parameters.orValue({})]
        .map(own, request.resource.resource == 'serviceoperations'
          ? [own, dyn(object.spec).?restore.?target.?parameters.orValue({})] : [own])[0].all(a, a.map(k, a[k]).all(b,
          type(b) == list ? b.all(x, type(x) != map && type(x) != list) : type(b) != map || b.map(k, b[k]).all(c,
          type(c) == list ? c.all(x, type(x) != map && type(x) != list) : type(c) != map || c.map(k, c[k]).all(d,
          type(d) == list ? d.all(x, type(x) != map && type(x) != list) : type(d) != map || d.map(k, d[k]).all(e,
          type(e) != map && type(e) != list)))))
      message: spec.parameters may nest four maps deep, and its lists hold plain values only.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-nesting
spec:
  policyName: chandlery-nesting
  validationActions: [Deny]
