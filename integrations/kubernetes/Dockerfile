# From the repository's root, after `./dev build`:
#   docker build -f integrations/kubernetes/Dockerfile -t kafka-preflight build
FROM scratch
COPY kafka-preflight /kafka-preflight
USER 1000:1000
ENTRYPOINT ["/kafka-preflight"]
