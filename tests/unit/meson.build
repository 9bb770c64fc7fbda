criterion = dependency('criterion', required: get_option('tests'))
if criterion.found()
  unit_sources = files(
    'comparison_test.c', 'doctor_test.c', 'file_test.c', 'fold_test.c', 'ledger_test.c',
    'merge_test.c', 'metrics_test.c', 'perf_stat_test.c', 'probe_test.c', 'rdpmc_test.c',
    'redaction_test.c', 'result_test.c', 'sampling_test.c', 'since_test.c', 'sweep_test.c',
    'text_test.c', 'utf8_test.c', 'verbs_test.c', 'vigil_test.c',
  )
  test('unit', executable('unit', unit_sources, dependencies: [controller_dep, criterion]))
endif
