# Built from the repository's root.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS builder
WORKDIR /workspace

COPY go.mod go.sum ./
RUN go mod download

COPY api/ api/
COPY tests/scorecard/ tests/scorecard/

ARG TARGETOS
ARG TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -ldflags='-s -w' -o scorecard ./tests/scorecard

FROM gcr.io/distroless/static:nonroot
COPY --from=builder /workspace/scorecard /scorecard
USER 65532:65532
ENTRYPOINT ["/scorecard"]
