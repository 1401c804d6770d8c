from django.urls import path

from approvals import views

app_name = "approvals"
urlpatterns = [
    path("approvals/", views.inbox, name="inbox"),
    path("approvals/decided/", views.history, name="history"),
    path("approvals/<slug:namespace>/<str:name>/", views.review, name="review"),
]
