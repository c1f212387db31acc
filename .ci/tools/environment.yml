# Other people's clients, which must accept our output, and the Python linters.
channels: [conda-forge]
dependencies:
  - python=3.12
  - tritonclient=2.46
  - gevent
  - geventhttpclient
  - pycocotools=2.0
  - openapi-spec-validator=0.8
  - pillow
  - requests
  - types-requests
  - mypy
  - ruff
  - docker-compose
