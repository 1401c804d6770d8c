---
# Finalizers, owner references and our two prefixes belong to the controller,
# except for an allow-list of annotations per role.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-metadata
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com, chandlery.internal, operator.kubernetes-tenants.org]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [managedservices, serviceoperations, servicebindings, servicebackups,
                    servicecredentialpolicies, serviceusers, deletedservices, changefreezes,
                    clusterservicebrokers, servicebrokers, brokerpresets, tenantregistries, tenanttemplates]
  matchConditions:
    - name: not-the-controller
      expression: request.userInfo.username != 'system:serviceaccount:chandlery-system:chandlery-controller'
  variables:
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    - name: changed
      expression: >-
        variables.now.filter(k, !(k in variables.before) || variables.before[k] != variables.now[k])
        + variables.before.filter(k, !(k in variables.now))
    - name: old
      expression: "oldObject == null ? dyn({}) : oldObject.metadata"
    - name: ours
      expression: "'^(services[.]kube-dc[.]com|chandlery[.]internal)/'"
    - name: author
      expression: authorizer.requestResource.check('create').allowed()
    - name: service
      expression: request.resource.resource == 'managedservices'
    - name: operation
      expression: request.resource.resource == 'serviceoperations'
    # Who may set an operation's keys, and when, is checked in operations.yaml.
    - name: allowed
      expression: >-
        (oldObject == null ? ['chandlery.internal/requested-by', 'chandlery.internal/request-key'] : [])
        + (variables.service && variables.author
          ? ['chandlery.internal/display-name', 'services.kube-dc.com/confirm-delete',
             'chandlery.internal/drill', 'chandlery.internal/clean-up', 'chandlery.internal/deprovision'] : [])
        + (variables.author && !variables.operation ? ['chandlery.internal/changed-by'] : [])
        + (variables.service && authorizer.requestResource.check('adopt').allowed()
          ? ['services.kube-dc.com/adopt-catalog', 'chandlery.internal/clear-frozen',
             'chandlery.internal/drill', 'chandlery.internal/clean-up', 'chandlery.internal/abandon'] : [])
        + (request.resource.resource == 'tenantregistries'
          ? ['chandlery.internal/sync', 'chandlery.internal/confirm-removals'] : [])
        + (variables.operation && oldObject == null ? ['chandlery.internal/reason'] : [])
        + (variables.operation
          ? ['services.kube-dc.com/cancel', 'chandlery.internal/cancelled-by', 'services.kube-dc.com/approved',
             'chandlery.internal/rejected', 'chandlery.internal/decided-by',
             'chandlery.internal/decision-note', 'chandlery.internal/window',
             'chandlery.internal/approved-window', 'chandlery.internal/decided-again', 'chandlery.internal/cancel-note',
             'chandlery.internal/run-at', 'chandlery.internal/scheduled-by', 'chandlery.internal/schedule-note',
             'chandlery.internal/consent', 'chandlery.internal/consented-by'] : [])
    - name: labels
      expression: object.metadata.?labels.orValue({})
    - name: oldLabels
      expression: variables.old.?labels.orValue({})
  validations:
    - expression: variables.changed.all(k, !k.matches(variables.ours) || k in variables.allowed)
      # A message cannot ask the authorizer, so it names all of our keys that changed.
      messageExpression: >-
        'You may not set, change or remove this here: '
        + variables.changed.filter(k, k.matches(variables.ours)).join(', ')
      reason: Forbidden
    - expression: >-
        !('chandlery.internal/requested-by' in variables.changed)
        || variables.now[?'chandlery.internal/requested-by'].orValue('') == request.userInfo.username
      messageExpression: "'chandlery.internal/requested-by must name you: ' + request.userInfo.username"
      reason: Forbidden
    - expression: >-
        !('chandlery.internal/changed-by' in variables.changed)
        || variables.now[?'chandlery.internal/changed-by'].orValue(request.userInfo.username) == request.userInfo.username
      messageExpression: "'chandlery.internal/changed-by must name you: ' + request.userInfo.username"
      reason: Forbidden
    - expression: >-
        variables.labels.all(k, !k.matches(variables.ours) || variables.oldLabels[?k] == variables.labels[?k])
        && variables.oldLabels.all(k, !k.matches(variables.ours) || k in variables.labels)
      message: Labels under services.kube-dc.com/ and chandlery.internal/ belong to the controller.
      reason: Forbidden
    # A dangling owner reference would make the garbage collector delete what DELETE may not.
    # The collector itself, and cluster administrators, hold the `finalizers` subresource.
    - expression: >-
        (object.metadata.?finalizers.orValue([]) == variables.old.?finalizers.orValue([])
          && object.metadata.?ownerReferences.orValue([]) == variables.old.?ownerReferences.orValue([]))
        || authorizer.requestResource.subresource('finalizers').check('update').allowed()
      message: Finalizers and owner references belong to the controller.
      reason: Forbidden
    - expression: "!variables.service || oldObject != null || !has(object.spec.restoreFrom)"
      message: spec.restoreFrom belongs to the controller.
      reason: Forbidden
    - expression: >-
        !variables.service || oldObject == null || variables.author
        || (object.spec == oldObject.spec && variables.labels == variables.oldLabels
          && variables.changed.all(k, k in variables.allowed))
      message: A provider may move a service's pins, clear Frozen, ask for a drill or a clean-up, or abandon it, and change nothing else in it.
      reason: Forbidden
    - expression: size(variables.now[?'chandlery.internal/display-name'].orValue('')) <= 80
      message: A display name has at most 80 characters.
    - expression: >-
        ['chandlery.internal/reason', 'chandlery.internal/decision-note',
         'chandlery.internal/schedule-note', 'chandlery.internal/cancel-note']
        .all(k, size(variables.now[?k].orValue('')) <= 1000)
      message: A reason or a note has at most 1000 characters.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-metadata
spec:
  policyName: chandlery-metadata
  validationActions: [Deny]
