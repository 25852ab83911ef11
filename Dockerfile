# Python 3.13 checks certificates strictly, and refuses the CAs of many older clusters.
# The full image has the compiler that the wheel and the `fast` extra need; only the result goes on.
FROM python:3.12 AS build
WORKDIR /src
COPY Makefile setup.cfg setup.py pyproject.toml README.md LICENSE ./
COPY webhook webhook
RUN python -m venv /opt/gangcheck && make wheel PYTHON=/opt/gangcheck/bin/python
RUN /opt/gangcheck/bin/pip install --no-cache-dir "$(echo dist/*.whl)[fast]"

FROM python:3.12-slim
COPY --from=build /opt/gangcheck /opt/gangcheck
ENV PATH=/opt/gangcheck/bin:/usr/local/bin:/usr/bin:/bin PYTHONDONTWRITEBYTECODE=1 MALLOC_ARENA_MAX=2
USER 65532:65532
ENTRYPOINT ["gangcheck"]
CMD ["--help"]
