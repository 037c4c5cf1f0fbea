FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/denyline && /opt/denyline/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home denyline && install -d -o denyline -m 700 /data
COPY --from=build /opt/denyline /opt/denyline
ENV PATH=/opt/denyline/bin:$PATH DENYLINE_DATA=/data DENYLINE_HOST=0.0.0.0
USER 10001
WORKDIR /home/denyline
VOLUME /data
EXPOSE 8400
HEALTHCHECK --interval=30s --start-period=20s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8400/healthz', timeout=5)"]
ENTRYPOINT ["denyline"]
CMD ["serve"]
