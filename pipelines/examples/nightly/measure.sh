#!/bin/sh
# Measures the example's history anew: ./measure.sh FIRST LAST writes those runs, of 40. From run 38 on, Join is the slow one.
set -eu
cd "$(dirname "$0")"
for run in $(seq "$1" "$2"); do
	SLOW_JOIN=$(test "$run" -lt 38 || echo 1) \
		go test -run '^$' -bench . -benchmem -benchtime 50ms -count 3 ./suite >"bench/$(printf %02d "$run").txt"
done
