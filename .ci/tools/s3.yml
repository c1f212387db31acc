# The S3 server of the tests and of `make cluster`.
channels: [conda-forge]
dependencies:
  - seaweedfs=4.18
