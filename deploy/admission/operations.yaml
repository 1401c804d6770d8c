---
# Who may decide, schedule or cancel an operation. This applies to everyone, including
# the controller and cluster administrators.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandlery-operations
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [services.kube-dc.com]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [serviceoperations]
  variables:
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    - name: changed
      expression: >-
        variables.now.filter(k, !(k in variables.before) || variables.before[k] != variables.now[k])
        + variables.before.filter(k, !(k in variables.now))
    - name: approver
      expression: authorizer.requestResource.check('approve').allowed()
    - name: verdicts
      expression: "['services.kube-dc.com/approved', 'chandlery.internal/rejected']"
    - name: deciding
      expression: >-
        variables.changed.exists(k, k in variables.verdicts || k in
          ['chandlery.internal/decided-by', 'chandlery.internal/decision-note', 'chandlery.internal/window',
           'chandlery.internal/approved-window', 'chandlery.internal/decided-again'])
    - name: scheduling
      expression: >-
        variables.changed.exists(k, k in
          ['chandlery.internal/run-at', 'chandlery.internal/scheduled-by', 'chandlery.internal/schedule-note'])
    - name: consent
      expression: "['chandlery.internal/consent', 'chandlery.internal/consented-by']"
    - name: consenting
      expression: variables.changed.exists(k, k in variables.consent)
    - name: cancelling
      expression: "'services.kube-dc.com/cancel' in variables.changed"
    - name: own
      expression: variables.now[?'chandlery.internal/requested-by'].orValue('') == request.userInfo.username
    - name: phase
      expression: "oldObject == null ? '' : oldObject.?status.?phase.orValue('')"
    - name: waiting
      expression: >-
        !('services.kube-dc.com/cancel' in variables.now)
        && variables.phase in ['', 'Pending', 'Preflight', 'AwaitingApproval']
    # The controller has found that the approved time no longer holds.
    - name: lapsed
      expression: >-
        oldObject != null && oldObject.?status.?reason.orValue('') == 'ApprovalLapsed'
        && !('chandlery.internal/rejected' in variables.before)
    - name: controllerMade
      expression: "'services.kube-dc.com/managed-by' in object.metadata.?labels.orValue({})"
    - name: member
      expression: >-
        authorizer.group(request.resource.group).resource('managedservices')
        .namespace(request.namespace).check('create').allowed()
  validations:
    - expression: "!variables.deciding || variables.approver"
      message: Only a provider may approve or reject an operation.
      reason: Forbidden
    - expression: oldObject != null || !variables.approver || variables.own
      messageExpression: >-
        'You may approve operations, so you must sign your own: set the annotation
        chandlery.internal/requested-by to ' + request.userInfo.username
      reason: Forbidden
    - expression: "!variables.deciding || !variables.own"
      message: Nobody decides their own request. Another provider must.
      reason: Forbidden
    - expression: "!variables.deciding || variables.lapsed || !variables.verdicts.exists(k, k in variables.before)"
      message: This operation has already been decided, and a decision never changes.
      reason: Forbidden
    - expression: "!variables.deciding || variables.waiting"
      message: This operation no longer waits for a decision.
      reason: Forbidden
    - expression: >-
        !variables.deciding
        || variables.verdicts.filter(k, k in variables.now).map(k, variables.now[k]) == ['true']
        || (variables.lapsed && variables.now[?'chandlery.internal/rejected'].orValue('') == 'true')
      message: Decide by setting either services.kube-dc.com/approved or chandlery.internal/rejected to "true".
    - expression: >-
        !variables.deciding
        || variables.now[?'chandlery.internal/decided-by'].orValue(request.userInfo.username) == request.userInfo.username
      messageExpression: "'chandlery.internal/decided-by must name you: ' + request.userInfo.username"
      reason: Forbidden
    - expression: variables.now[?'chandlery.internal/window'].orValue('NextPlanWindow') == 'NextPlanWindow'
      message: chandlery.internal/window can only be NextPlanWindow.
    - expression: >-
        ['chandlery.internal/approved-window', 'chandlery.internal/run-at', 'chandlery.internal/consent']
        .all(k, !(k in variables.now)
          || (variables.now[k].matches('^2[0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$')
            && timestamp(variables.now[k]).getFullYear() >= 2000))
      message: Write a time in UTC and whole seconds, such as 2030-01-31T03:00:00Z.
    - expression: "!variables.scheduling || variables.approver"
      message: Only a provider may set when an operation runs.
      reason: Forbidden
    - expression: "!variables.scheduling || !variables.own"
      message: Nobody schedules their own request. Another provider must.
      reason: Forbidden
    - expression: >-
        !(variables.scheduling || variables.consenting)
        || (variables.waiting && !('chandlery.internal/rejected' in variables.before))
      message: This operation has started or ended, so its time can no longer change.
      reason: Forbidden
    - expression: >-
        !variables.scheduling
        || variables.now[?'chandlery.internal/scheduled-by'].orValue(request.userInfo.username) == request.userInfo.username
      messageExpression: "'chandlery.internal/scheduled-by must name you: ' + request.userInfo.username"
      reason: Forbidden
    - expression: "!variables.consenting || variables.member"
      message: Only the project's admins and developers may agree to a time outside its window.
      reason: Forbidden
    - expression: >-
        !variables.consenting || ('chandlery.internal/run-at' in variables.before
          && variables.now[?'chandlery.internal/consent'] == variables.before[?'chandlery.internal/run-at'])
      message: chandlery.internal/consent must be the time that a provider set in chandlery.internal/run-at.
    - expression: >-
        !variables.consenting
        || variables.now[?'chandlery.internal/consented-by'].orValue(request.userInfo.username) == request.userInfo.username
      messageExpression: "'chandlery.internal/consented-by must name you: ' + request.userInfo.username"
      reason: Forbidden
    - expression: "!variables.cancelling || variables.now[?'services.kube-dc.com/cancel'].orValue('') == 'true'"
      message: services.kube-dc.com/cancel can only be set to "true", and cannot be taken back.
    - expression: "!variables.cancelling || !('chandlery.internal/rejected' in variables.before)"
      message: This operation has been rejected, so there is nothing to withdraw.
      reason: Forbidden
    - expression: >-
        !('chandlery.internal/cancelled-by' in variables.changed) || (variables.cancelling
          && variables.now[?'chandlery.internal/cancelled-by'].orValue('') == request.userInfo.username)
      messageExpression: >-
        'chandlery.internal/cancelled-by is set together with the cancellation, and must name you: '
        + request.userInfo.username
      reason: Forbidden
    - expression: >-
        !('chandlery.internal/cancel-note' in variables.changed) || (variables.cancelling && variables.approver)
      message: Only a provider sets chandlery.internal/cancel-note, together with the cancellation.
      reason: Forbidden
    - expression: >-
        !variables.cancelling || variables.controllerMade || variables.member || variables.own
        || variables.now[?'chandlery.internal/cancel-note'].orValue('').trim() != ''
      message: To cancel a tenant's request, tell them why in the annotation chandlery.internal/cancel-note.
      reason: Forbidden
    - expression: >-
        !variables.controllerMade || oldObject == null || variables.approver
        || authorizer.requestResource.subresource('finalizers').check('update').allowed()
        || (variables.consenting && variables.changed.all(k, k in variables.consent)
          && object.metadata.?labels == oldObject.metadata.?labels)
      message: Only a provider may change an operation that the controller made.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandlery-operations
spec:
  policyName: chandlery-operations
  validationActions: [Deny]
