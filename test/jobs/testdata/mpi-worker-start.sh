#!/bin/bash
# Stands in for the script of the init image: an SSH server that runs as the job's user, set up from the same variables.
set -eu
ssh-keygen -q -t ed25519 -N '' -f /run/host_key
chown "$DOMINO_UID" /run/host_key
exec setpriv --reuid "$DOMINO_UID" --regid "$DOMINO_GID" --clear-groups \
  "$(command -v sshd)" -D -e -f /dev/null -h /run/host_key -p "$DOMINO_SSH_PORT" \
  -o PidFile=none -o "AuthorizedKeysFile=$DOMINO_KEYS_PATH" -o "AllowUsers=$DOMINO_USER" -o "SetEnv=PATH=$PATH"
