#!/bin/sh
# Usage: embed.sh BUILD_CHECKSUM FILE...   Prints the C table that base/embedded.h declares.
set -eu

printf '#include "base/embedded.h"\n\nconst char embedded_build[] = "%s";\n' "$1"
shift
printf 'const Embedded embedded_files[] = {\n'
for file; do
    printf '{"%s",\n' "$file"
    sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$file"
    printf '},\n'
done
printf '{0}};\n'
