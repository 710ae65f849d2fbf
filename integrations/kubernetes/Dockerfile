# From the repository's root, after `./dev package`. Nothing runs, so one machine can build both:
#   docker build --platform linux/amd64 -f integrations/kubernetes/Dockerfile -t kafka-preflight build
#   docker build --platform linux/arm64 -f integrations/kubernetes/Dockerfile -t kafka-preflight:arm64 build-arm64
FROM scratch
COPY kafka-preflight /kafka-preflight
USER 1000:1000
ENTRYPOINT ["/kafka-preflight"]
