# From the top of the project: docker build -f deploy/container/Dockerfile -t oplens:0.1.0 .

FROM debian:12 AS build
WORKDIR /oplens
COPY deploy/setup deploy/packages.txt deploy/
RUN deploy/setup build package
COPY . .
RUN cmake --preset default -DOPLENS_TESTS=OFF && cmake --build --preset default --target package

FROM debian:12-slim
RUN --mount=from=build,source=/oplens/build,target=/build \
    apt-get update \
    && apt-get install -y --no-install-recommends /build/oplens_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /var/lib/oplens
USER 10001:10001
VOLUME /var/lib/oplens
EXPOSE 50051
# On this address the server starts only with TLS and authentication, or with --insecure.
ENV OPLENSD_LISTEN=0.0.0.0:50051 OPLENSD_STORE=/var/lib/oplens
ENTRYPOINT ["oplensd"]
