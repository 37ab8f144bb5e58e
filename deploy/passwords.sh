#!/bin/sh
# Prints new passwords for docker-compose.yml:  (umask 077; deploy/passwords.sh > .env)
# They are hexadecimal because they go into URLs.
set -eu
for name in POSTGRES REDIS MINIO FLOWER; do
    echo "${name}_PASSWORD=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done
