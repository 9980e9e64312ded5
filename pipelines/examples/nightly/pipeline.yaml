# 40 runs of go test -bench, measured with measure.sh on a busy two-core virtual machine. From run 38 on, the function Join
# really does more work, so this pipeline names it and exits with 4.
ingest:
  path: "bench/{run}.txt"
  format: go

reshape:
  where: {metric: time}
  axes: [run, benchmark]
  value: value
  duplicates: median

watch:
  axis: run

export:
  dir: results/watch

require: {regressions: 0}
