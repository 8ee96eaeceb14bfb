"""The ASGI application."""

import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
pages = get_asgi_application()

from config.gateway import public_url, same_origin  # noqa: E402 - these need Django set up
from sessions_app.routing import socket_patterns  # noqa: E402

application = public_url(ProtocolTypeRouter({"http": pages, "websocket": same_origin(URLRouter(socket_patterns))}))
