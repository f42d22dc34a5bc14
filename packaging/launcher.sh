#!/bin/sh
# Starts Doorsill from wherever it lies, also through a link. Sets no variable for it.
self=$(readlink -f -- "$0")
exec "${self%/*}/python" -I -m doorsill "$@"
