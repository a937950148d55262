#!/bin/sh
# Stands in for the script of the sync image.
exec rsync --daemon --no-detach --config /dev/null --port "$RSYNC_PORT"
