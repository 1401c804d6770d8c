from django.urls import path

from approvals.views import inbox, lists, several

app_name = "approvals"
urlpatterns = [
    path("approvals/", inbox.inbox, name="inbox"),
    path("approvals/decided/", lists.history, name="history"),
    path("approvals/schedule/", lists.schedule, name="schedule"),
    path("approvals/several/", several.several, name="several"),
    path("approvals/<slug:namespace>/<str:name>/", inbox.review, name="review"),
]
