# One image for the intake, the workers and Flower. Its build context is the repository's root.
FROM python:3.11-slim-trixie AS build
RUN python -m venv /opt/whosehand
COPY pyproject.toml README.md LICENSE deploy/constraints.txt /source/
COPY shared /source/shared
COPY workers /source/workers
COPY services /source/services
RUN /opt/whosehand/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[cluster]"

FROM python:3.11-slim-trixie
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /tmp whosehand
COPY --from=build /opt/whosehand /opt/whosehand
ENV PATH=/opt/whosehand/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
USER 10001
WORKDIR /tmp
CMD ["whosehand", "--help"]
