FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/signoff \
    && /opt/signoff/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[assistant,oidc,push]"

FROM python:3.11-slim
COPY --from=build /opt/signoff /opt/signoff
RUN useradd --uid 10001 --no-create-home signoff && install -d -o signoff -g signoff -m 700 /data
ENV PATH=/opt/signoff/bin:$PATH PYTHONUNBUFFERED=1 SIGNOFF_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
CMD ["signoff", "serve", "--host", "0.0.0.0", "--port", "8000"]
