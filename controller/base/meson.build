controller_sources += files(
  'build_id.c', 'cpus.c', 'embedded.c', 'error.c', 'file.c', 'hash.c', 'input_files.c', 'memory.c',
  'option.c', 'process.c', 'program.c', 'redaction.c', 'shell.c', 'shield.c', 'size.c', 'text.c',
  'textfile.c', 'turns.c', 'workload.c',
)
