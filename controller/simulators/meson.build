controller_sources += files(
  'callgrind.c', 'geometry.c', 'guest.c', 'labels.c', 'journal/journal.c', 'journal/nesting.c',
  'journal/result.c',
  'journal/store.c', 'journal/tasks.c', 'qemu.c', 'simulation.c', 'valgrind.c',
)
subdir('import')
subdir('plugin')
