#!/bin/sh
# Runs pytest against one build folder: pytest.sh BUILD [PYTEST ARGUMENT...]
# The package manager installs pytest for the system's Python, which pyenv or conda may hide.
# With PARALLEL set, tests run side by side where pytest-xdist is installed.
set -eu
CUDAUP_BUILD=$(cd "$1" && pwd)
export CUDAUP_BUILD
shift
for python in /usr/bin/python3 python3; do
    if "$python" -c 'import pytest' 2>/dev/null; then
        if [ -n "${PARALLEL:-}" ] && "$python" -c 'import xdist' 2>/dev/null; then
            # Many tests wait for a deadline, so there is one worker more than there are cores.
            set -- -n "$(($(getconf _NPROCESSORS_ONLN) + 1))" --maxprocesses 8 "$@"
        fi
        exec "$python" -m pytest -q -ra --tb=short "$@"
    fi
done
exec pytest -q -ra --tb=short "$@"
