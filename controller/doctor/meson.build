controller_sources += files('checks.c', 'machine.c', 'obstacles.c', 'screen.c', 'trials.c')
