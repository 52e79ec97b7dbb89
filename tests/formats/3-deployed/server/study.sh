#!/bin/sh
# Runs a command of osf-study on this study and the host's database: sh study.sh links
set -eu
here=$(dirname "$0")
command=${1:?Give a command: serve, status, links, reconcile, bonus or export.}
shift

# The answers lie outside this folder, so that no new copy of it can overwrite them.
data=${OSF_STUDY_DATA:-/var/lib/osf-study/pong}
export OSF_STUDY_DATABASE="${OSF_STUDY_DATABASE:-sqlite:///$data/responses.db}"
export OSF_STUDY_PUBLIC_URL="${OSF_STUDY_PUBLIC_URL:-https://localhost:39397}"
if [ "$command" = serve ]; then
    umask 077
    mkdir -p "$data"
fi
exec "$here/.venv/bin/osf-study" "$command" "$here/study" "$@"
