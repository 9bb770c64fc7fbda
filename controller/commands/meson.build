controller_sources += files(
  'attach.c', 'command.c', 'compare.c', 'correlate.c', 'daemon.c', 'doctor.c', 'enable.c',
  'import.c', 'list.c', 'merge.c', 'probe.c', 'report.c', 'run.c', 'sim.c', 'snapshot.c', 'stat.c',
  'status.c', 'stop.c',
)
