"""The ASGI application."""

import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
pages = get_asgi_application()

import config.celery  # noqa: E402, F401 - so that tasks are sent with its settings
from config.gateway import in_cluster, public_url, same_origin  # noqa: E402 - these need Django set up
from config.metrics import measured  # noqa: E402
from sessions_app.routing import socket_patterns  # noqa: E402

_routes = ProtocolTypeRouter({"http": pages, "websocket": same_origin(URLRouter(socket_patterns))})
application = measured(in_cluster(public_url(_routes)))
