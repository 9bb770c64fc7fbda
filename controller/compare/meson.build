controller_sources += files('compare_run.c')
