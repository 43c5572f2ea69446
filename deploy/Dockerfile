# From the repository's root: docker build -f deploy/Dockerfile -t baton .
# This file has not been built.
FROM python:3.12-slim AS build
# Any of local and postgres, such as "[local,postgres]"
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/baton && /opt/baton/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source${EXTRAS}"

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home --home-dir /data baton && install -d -o baton -g baton -m 700 /data
COPY --from=build /opt/baton /opt/baton
ENV PATH=/opt/baton/bin:$PATH BATON_HOME=/data/home XDG_CACHE_HOME=/data/cache BATON_METRICS_PORT=9464
USER baton
WORKDIR /data
VOLUME /data
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['BATON_METRICS_PORT']), timeout=5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["baton"]
CMD ["run"]
