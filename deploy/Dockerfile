# From the repository's root: docker build -f deploy/Dockerfile -t parloir .
FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1 PARLOIR_HOME=/data

RUN --mount=target=/source,rw pip install --no-cache-dir -c /source/constraints.txt "/source[mcp]" \
    && useradd --create-home parloir \
    && install -d -o parloir /data

USER parloir
WORKDIR /home/parloir
# PostgreSQL's programs: for backup and restore, and for running without DATABASE_URL.
RUN python -c "from config.database import postgres; postgres.program('pg_dump')" \
    && rm -r .cache/parloir/conda

VOLUME /data
EXPOSE 8000
# A start after an upgrade migrates first, and must not count as unhealthy meanwhile.
HEALTHCHECK --interval=10s --start-period=1h CMD \
    python -c "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"
ENTRYPOINT ["parloir"]
CMD ["up", "--host", "0.0.0.0"]
