controller_sources += files(
  'accounting.c', 'kernel.c', 'leavers.c', 'ledger.c', 'packing.c', 'plan.c', 'probing.c',
  'thread.c', 'tree.c',
)
