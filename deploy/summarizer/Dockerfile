# The summarizer with its model, for Confidential Space. docs/summarizer.md has the build command.
# LLAMA_IMAGE is llama.cpp's own "server" image, pinned by digest.
ARG LLAMA_IMAGE
FROM ${LLAMA_IMAGE}

RUN apt-get update && apt-get install -y --no-install-recommends python3-venv && rm -rf /var/lib/apt/lists/*
COPY requirements.lock /tmp/
COPY dist/shellboard-*.whl /tmp/
RUN python3 -m venv /opt/shellboard \
 && /opt/shellboard/bin/pip install --no-cache-dir --constraint /tmp/requirements.lock /tmp/shellboard-*.whl
COPY model.gguf /opt/model.gguf
COPY deploy/summarizer/start /opt/start

# These become part of the image's digest. Nobody who runs it can change them.
ARG AUDIENCE
ARG TICKET_KEY
ENV AUDIENCE=${AUDIENCE} TICKET_KEY=${TICKET_KEY}
LABEL tee.launch_policy.allow_cmd_override="false" \
      tee.launch_policy.log_redirect="never" \
      tee.launch_policy.monitoring_memory_allow="never"
EXPOSE 8421/tcp
ENTRYPOINT ["/opt/start"]
CMD []
