"""Web Push. A message holds only names that the server knows anyway."""

import json
import logging
from urllib.parse import urlsplit

import requests
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings

from accounts.models import PushSubscription
from accounts.server_keys import server_identity
from shellboard.protocol.encoding import to_base64

# People supply the address that the server calls, so only the browsers' own services are taken.
_SERVICES = (".fcm.googleapis.com", ".push.services.mozilla.com", ".notify.windows.com", ".push.apple.com")
_KEPT_SECONDS = 3600

log = logging.getLogger(__name__)


def is_push_service(endpoint: str) -> bool:
    scheme, place, *_ = urlsplit(endpoint)
    is_known = scheme == "https" and all(c.isalnum() or c in ".-" for c in place) and f".{place}".endswith(_SERVICES)
    return is_known or f"{scheme}://{place}" in settings.PUSH_ORIGINS


def _server_key() -> ec.EllipticCurvePrivateKey:
    return server_identity("push").signing


def public_key() -> str:
    return to_base64(_server_key().public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def deliver(subscription: PushSubscription, message: dict[str, str]) -> None:
    from pywebpush import Vapid, WebPushException, webpush  # it loads slowly, and many servers never push

    session = requests.Session()
    session.max_redirects = 0
    try:
        webpush(
            {"endpoint": subscription.endpoint, "keys": {"p256dh": subscription.p256dh, "auth": subscription.auth}},
            json.dumps(message),
            vapid_private_key=Vapid(_server_key()),
            vapid_claims={"sub": f"https://{settings.SITE.host}"},
            headers={"Urgency": "high"},
            ttl=_KEPT_SECONDS,
            timeout=10,
            requests_session=session,
        )
    except (WebPushException, requests.RequestException, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (404, 410):
            subscription.delete()
        else:
            log.warning("A push was not delivered (%s).", status or type(error).__name__)
