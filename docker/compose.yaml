# One node.
#
#   docker compose -f docker/compose.yaml up -d
#   docker compose -f docker/compose.yaml exec stereomrf cat /data/admin-token

name: stereomrf

services:
  stereomrf:
    image: stereomrf
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # For other machines, drop 127.0.0.1 and add TLS: see docs/operation.md.
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]
    restart: unless-stopped
    stop_grace_period: 40s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
