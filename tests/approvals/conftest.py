import pytest

SECRET = "s3cr3t/pass+word&9"


def slot(injection="environment", variable="TOKEN", credential="prod-db", name="db"):
    return {"name": name, "credential_id": credential, "injection": injection, "environment_variable": variable}


@pytest.fixture
def client(owner, laptop, connect_agent):
    owner.keep("prod-db", SECRET)
    return connect_agent(laptop)
