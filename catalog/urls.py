from django.urls import path

from catalog import views

app_name = "catalog"
urlpatterns = [path("p/<slug:namespace>/catalog/", views.index, name="index")]
