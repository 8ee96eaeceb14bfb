# One image for nodes, workers and beat: docker build -f deploy/Dockerfile .
FROM node:20-bookworm-slim AS wheel
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
COPY . /source
RUN python3 -m venv /tools && /tools/bin/pip wheel --no-deps --wheel-dir /wheel /source

FROM python:3.11-slim-bookworm
COPY requirements.lock /tmp/
COPY --from=wheel /wheel /tmp/wheel
RUN pip install --no-cache-dir --constraint /tmp/requirements.lock "$(echo /tmp/wheel/*.whl)[server]" \
 && useradd --create-home shellboard
USER shellboard
ENV DJANGO_SETTINGS_MODULE=config.settings
EXPOSE 8420
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://localhost:8420/healthz')"]
CMD ["shellboard", "serve", "--bind", "0.0.0.0", "--port", "8420"]
