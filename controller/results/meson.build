controller_sources += files(
  'deduct_marks.c', 'deduct_nested.c', 'definitions.c', 'diagnosis.c', 'distribution.c', 'files.c',
  'formula.c', 'json_ahead.c', 'json_arena.c', 'json_counter.c', 'json_fields.c', 'json_members.c',
  'json_read.c', 'json_reader.c', 'json_write.c', 'limits.c', 'merge.c', 'merge_files.c',
  'merge_input.c', 'merge_jobs.c', 'merge_labels.c', 'merge_selection.c', 'merge_tree.c',
  'metrics.c', 'migration.c', 'model.c', 'profile.c', 'properties.c', 'records.c', 'region_tree.c',
  'remarks.c', 'run_ids.c', 'settings.c', 'since.c', 'spread.c', 'tally.c', 'trace_read.c',
  'trace_write.c',
)
