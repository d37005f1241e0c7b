FROM golang:1.26.0-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make build VERSION=$VERSION

# For running a project. `demo`, `test` and `check --sql` need PostgreSQL's programs, which are not here.
FROM alpine:3.22.1
RUN mkdir -m 700 /var/cache/walmap && chown 65532:65532 /var/cache/walmap
COPY --from=build /src/bin/walmap /usr/local/bin/walmap
USER 65532:65532
WORKDIR /project
ENV WALMAP_HTTP=:9464 WALMAP_STATE=/var/cache/walmap
EXPOSE 9464
ENTRYPOINT ["walmap"]
CMD ["run"]
