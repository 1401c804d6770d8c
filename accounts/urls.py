from allauth.account import urls as allauth_urls
from django.urls import include, path

from accounts import views

# Approvals name people by their email, so nobody may change their own.
_WITHHELD = {"account_email"}

urlpatterns = [
    path("", views.home, name="home"),
    path("setup/<str:token>/", views.setup, name="setup"),
    path(
        "accounts/",
        include([each for each in allauth_urls.urlpatterns if each.name not in _WITHHELD]),
    ),
]
