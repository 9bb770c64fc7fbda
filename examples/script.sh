#!/bin/sh
# perfroi run -- examples/script.sh
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

perfroi enable write
seq 200000 >"$scratch/numbers"
perfroi disable write

perfroi enable sort
sort -r "$scratch/numbers" >"$scratch/sorted"
perfroi disable sort
