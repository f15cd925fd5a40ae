"""The widget's files. Those under /public/ follow the CORS rule of the visitors' API."""

from django.urls import path

from assistant.widget import views

urlpatterns = [
    path("widget.js", views.launcher_script, name="widget"),
    path("public/widget/launcher", views.launcher_settings),
    path("public/widget/panel", views.panel_settings),
    path("public/widget/panel.js", views.panel_script, name="widget-panel"),
]
