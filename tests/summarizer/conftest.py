import pytest

from tests.rig.enclave import Issuer, stand_in


@pytest.fixture(scope="session")
def issuer(tmp_path_factory):
    return Issuer(tmp_path_factory.mktemp("issuer"))


@pytest.fixture
def serving(cleanup):
    def start(answer):
        cleanup((server := stand_in(answer)).shutdown)
        return server

    return start
