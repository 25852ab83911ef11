# Python 3.13 checks certificates strictly, and refuses the CAs of many older clusters.
# The full image has the compiler that the `fast` extra needs; only the result goes on.
FROM python:3.12 AS build
WORKDIR /src
COPY setup.cfg pyproject.toml README.md LICENSE ./
COPY webhook webhook
RUN python -m venv /opt/gangcheck && /opt/gangcheck/bin/pip install --no-cache-dir '.[fast]'

FROM python:3.12-slim
COPY --from=build /opt/gangcheck /opt/gangcheck
ENV PATH=/opt/gangcheck/bin:/usr/local/bin:/usr/bin:/bin PYTHONDONTWRITEBYTECODE=1 MALLOC_ARENA_MAX=2
USER 65532:65532
ENTRYPOINT ["gangcheck"]
CMD ["--help"]
