FROM python:3.11-slim-bookworm AS build

# Some dependencies come as source.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential && rm -rf /var/lib/apt/lists/*
RUN python -m venv /opt/clinsynth
WORKDIR /source
COPY requirements.txt ./
RUN /opt/clinsynth/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN /opt/clinsynth/bin/pip install --no-cache-dir --constraint requirements.txt '.[department]'


FROM python:3.11-slim-bookworm

RUN useradd --uid 10001 --create-home clinsynth \
    && install --directory --owner clinsynth --mode 700 /data /master /models
COPY --from=build /opt/clinsynth /opt/clinsynth
ENV PATH=/opt/clinsynth/bin:$PATH \
    CLINSYNTH_HOME=/data \
    CLINSYNTH_MODELS=/models \
    CLINSYNTH_LOG_FORMAT=json \
    HF_HOME=/data/cache
USER 10001
WORKDIR /home/clinsynth
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=90s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["clinsynth"]
CMD ["serve", "--host", "0.0.0.0"]
