# A gateway, NATS and two workers. Only the gateway can be reached from outside.
#
#   docker compose -f docker/compose.cluster.yaml up -d --scale worker=4
#   docker compose -f docker/compose.cluster.yaml exec gateway cat /data/admin-token

name: stereomrf-cluster

x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
  depends_on: [nats]
  restart: unless-stopped
  stop_grace_period: 40s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  nats:
    image: nats:2.9-alpine
    command: ["--jetstream", "--store_dir", "/data"]
    volumes: ["broker:/data"]
    networks: [cluster]
    restart: unless-stopped

  gateway:
    <<: *node
    environment:
      STEREOMRF_ROLE: gateway
      STEREOMRF_GATEWAY_URL: http://gateway:8080
      STEREOMRF_NATS_URL: nats://nats:4222
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]
    networks: [default, cluster]

  worker:
    <<: *node
    environment:
      STEREOMRF_ROLE: worker
      STEREOMRF_NATS_URL: nats://nats:4222
      STEREOMRF_LISTEN: 127.0.0.1:8080
      STEREOMRF_ADMIN_TOKEN_FILE: ""
    networks: [cluster]
    deploy:
      replicas: 2

networks:
  cluster:
    internal: true

volumes:
  data:
  broker:
