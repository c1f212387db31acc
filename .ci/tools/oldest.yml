# The libraries of Ubuntu 22.04, the oldest system that must build the project; see make/oldest.mk.
channels: [conda-forge]
dependencies:
  - libcurl=7.81
  - sqlite=3.37
  - libuv=1.43
  - libarchive=3.5
  - libmicrohttpd=0.9.75
  - libsodium=1.0.18
  - expat=2.4.7
  - isa-l=2.30
  - libpng=1.6.37
  - libtiff=4.3
  - libwebp-base=1.2.2
  - openssl=3.0
