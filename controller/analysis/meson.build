controller_sources += files(
  'comparison.c', 'correlation.c', 'correlation_events.c', 'correlation_json.c',
  'correlation_notes.c', 'correlation_options.c', 'correlation_regions.c',
  'correlation_statistics.c', 'correlation_suite.c', 'evidence.c', 'gauge.c', 'judgement.c',
  'statistics.c',
)
