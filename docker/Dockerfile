# From the repository's root: docker build -f docker/Dockerfile -t stereomrf .

FROM debian:bookworm-slim AS build
WORKDIR /src
COPY make/packages.sh make/packages.txt make/
RUN make/packages.sh build deb
COPY . .
RUN make deb

FROM debian:bookworm-slim
COPY --from=build /src/build/stereomrf_*.deb /tmp/
RUN useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin stereomrf \
    && install -d -o stereomrf -g stereomrf -m 700 /data \
    && apt-get update \
    && apt-get install -y --no-install-recommends /tmp/stereomrf_*.deb ca-certificates curl \
    && rm -rf /tmp/stereomrf_*.deb /var/lib/apt/lists/*
USER 10001:10001
ENV STEREOMRF_LISTEN=0.0.0.0:8080 \
    STEREOMRF_DATA_DIR=/data \
    STEREOMRF_ADMIN_TOKEN_FILE=/data/admin-token
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s CMD ["curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["stereomrfd"]
