"""Routes for approvals, the schedule and change freezes."""

from django.urls import path

from approvals.views import bulk, freezes, inbox, lists, rescheduling

_REQUEST_PATH = "approvals/<slug:namespace>/<str:name>/"

app_name = "approvals"
urlpatterns = [
    path("approvals/", inbox.inbox, name="inbox"),
    path("approvals/decided/", lists.history, name="history"),
    path("approvals/schedule/", lists.schedule, name="schedule"),
    path("approvals/several/", bulk.bulk_decide, name="several"),
    path("freezes/", freezes.index, name="freezes"),
    path("freezes/new/", freezes.declare, name="declare-freeze"),
    path("freezes/<str:uid>/lift/", freezes.lift, name="lift-freeze"),
    path(_REQUEST_PATH, inbox.review, name="review"),
    path(f"{_REQUEST_PATH}run-now/", rescheduling.run_now, name="run-now"),
    path(f"{_REQUEST_PATH}reschedule/", rescheduling.reschedule, name="reschedule"),
    path(f"{_REQUEST_PATH}cancel/", rescheduling.cancel, name="cancel"),
    path("p/<slug:namespace>/operations/<str:name>/consent/", rescheduling.consent, name="consent"),
]
