import pytest

from tests.rig.cluster import Cluster
from tests.rig.people import Remote
from tests.rig.push_service import PushService


@pytest.fixture(scope="module")
def push_service():
    yield (service := PushService())
    service.shutdown()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, push_service):
    with Cluster(tmp_path_factory.mktemp("cluster"), SHELLBOARD_PUSH_ORIGINS=push_service.url) as running:
        yield running


@pytest.fixture
def new_person(cluster):
    return lambda: Remote(cluster.url, certificate=cluster.certificate).sign_up().create_vault()


@pytest.fixture
def machine(cluster, new_machine):
    return new_machine(cluster.url, SSL_CERT_FILE=cluster.certificate)
