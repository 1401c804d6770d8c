# Checks a template as far as possible without parsing it. The controller reports the rest as `Valid`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-registries
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [operator.kubernetes-tenants.org]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [tenanttemplates]
  variables:
    - name: entries
      expression: >-
        dyn(object.spec).?serviceAccounts.orValue([]) + dyn(object.spec).?deployments.orValue([])
        + dyn(object.spec).?statefulSets.orValue([]) + dyn(object.spec).?daemonSets.orValue([])
        + dyn(object.spec).?services.orValue([]) + dyn(object.spec).?ingresses.orValue([])
        + dyn(object.spec).?configMaps.orValue([]) + dyn(object.spec).?secrets.orValue([])
        + dyn(object.spec).?persistentVolumeClaims.orValue([]) + dyn(object.spec).?jobs.orValue([])
        + dyn(object.spec).?cronJobs.orValue([]) + dyn(object.spec).?podDisruptionBudgets.orValue([])
        + dyn(object.spec).?networkPolicies.orValue([]) + dyn(object.spec).?horizontalPodAutoscalers.orValue([])
        + dyn(object.spec).?namespaces.orValue([]) + dyn(object.spec).?manifests.orValue([])
    - {name: ids, expression: "variables.entries.map(e, e.id)"}
    # CEL has no recursion. deepN lists the entries that have a chain of N dependencies.
    - {name: deep1, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.ids)).map(e, e.id)"}
    - {name: deep2, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep1)).map(e, e.id)"}
    - {name: deep3, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep2)).map(e, e.id)"}
    - {name: deep4, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep3)).map(e, e.id)"}
    - {name: deep5, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep4)).map(e, e.id)"}
    - {name: deep6, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep5)).map(e, e.id)"}
    - {name: deep7, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep6)).map(e, e.id)"}
    - {name: deep8, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep7)).map(e, e.id)"}
    - {name: deep9, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep8)).map(e, e.id)"}
    - {name: deep10, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep9)).map(e, e.id)"}
    - {name: deep11, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep10)).map(e, e.id)"}
    - {name: deep12, expression: "variables.entries.filter(e, e.?dependIds.orValue([]).exists(d, d in variables.deep11)).map(e, e.id)"}
  validations:
    - expression: size(variables.entries) <= 100
      message: A template has at most 100 entries.
    - expression: variables.ids.all(id, variables.ids.exists_one(other, other == id))
      messageExpression: >-
        'Several entries have the id ' + variables.ids.filter(id, !variables.ids.exists_one(other, other == id))[0] + '.'
    - expression: variables.entries.all(e, e.?dependIds.orValue([]).all(d, d in variables.ids))
      messageExpression: >-
        variables.entries.filter(e, !e.?dependIds.orValue([]).all(d, d in variables.ids))[0].id
        + ' depends on an id that no entry has.'
    - expression: size(variables.deep12) == 0
      messageExpression: "'The dependIds of ' + variables.deep12[0] + ' form a cycle, or a chain of more than 12 entries.'"
    - expression: >-
        variables.entries.all(entry, [dyn(entry.spec)].all(a,
          (type(a) == map ? dyn(a.map(k, a[k])) : type(a) == list ? a : dyn([])).all(b,
          (type(b) == map ? dyn(b.map(k, b[k])) : type(b) == list ? b : dyn([])).all(c,
          (type(c) == map ? dyn(c.map(k, c[k])) : type(c) == list ? c : dyn([])).all(d,
          (type(d) == map ? dyn(d.map(k, d[k])) : type(d) == list ? d : dyn([])).all(e,
          (type(e) == map ? dyn(e.map(k, e[k])) : type(e) == list ? e : dyn([])).all(f,
          (type(f) == map ? dyn(f.map(k, f[k])) : type(f) == list ? f : dyn([])).all(g,
          (type(g) == map ? dyn(g.map(k, g[k])) : type(g) == list ? g : dyn([])).all(h,
          (type(h) == map ? dyn(h.map(k, h[k])) : type(h) == list ? h : dyn([])).all(i,
          (type(i) == map ? dyn(i.map(k, i[k])) : type(i) == list ? i : dyn([])).all(j,
          (type(j) == map ? dyn(j.map(k, j[k])) : type(j) == list ? j : dyn([])).all(l,
          (type(l) == map ? dyn(l.map(k, l[k])) : type(l) == list ? l : dyn([])).all(m,
          (type(m) == map ? dyn(m.map(k, m[k])) : type(m) == list ? m : dyn([])).all(n,
          (type(n) == map ? dyn(n.map(k, n[k])) : type(n) == list ? n : dyn([])).all(o,
          (type(o) == map ? dyn(o.map(k, o[k])) : type(o) == list ? o : dyn([])).all(p,
          (type(p) == map ? dyn(p.map(k, p[k])) : type(p) == list ? p : dyn([])).all(q,
          (type(q) == map ? dyn(q.map(k, q[k])) : type(q) == list ? q : dyn([])).all(r,
          (type(r) == map ? dyn(r.map(k, r[k])) : type(r) == list ? r : dyn([])).all(s,
          (type(s) == map ? dyn(s.map(k, s[k])) : type(s) == list ? s : dyn([])).all(t,
          type(t) != map && type(t) != list))))))))))))))))))))
      message: An entry's spec may nest maps and lists 18 deep.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-registries
spec:
  policyName: chandlery-registries
  validationActions: [Deny]
---
# In a project, the controller may create only one ServiceAccount, and binds two roles to it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-registry-account
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["", rbac.authorization.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [serviceaccounts, rolebindings]
    namespaceSelector:
      matchExpressions:
        - {key: chandlery.internal/engines-of, operator: DoesNotExist}
  matchConditions:
    - name: the-controller
      expression: request.userInfo.username == 'system:serviceaccount:chandlery-system:chandlery-controller'
  validations:
    - expression: namespaceObject.metadata.?labels[?'chandlery.internal/project'].orValue('') == 'true'
      message: Registries work only in projects.
      reason: Forbidden
    - expression: >-
        request.resource.resource == 'serviceaccounts' ? object.metadata.name == 'chandlery-registry'
        : dyn(object).roleRef.kind == 'ClusterRole'
          && dyn(object).roleRef.name in ['chandlery-developer', 'chandlery-registry-grants']
          && dyn(object).subjects.all(subject, subject.kind == 'ServiceAccount'
            && subject.name == 'chandlery-registry' && subject.?namespace.orValue('') == request.namespace)
      message: In a project, the controller sets up only the account chandlery-registry.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-registry-account
spec:
  policyName: chandlery-registry-account
  validationActions: [Deny]
