controller_sources += files('claims.c', 'findings.c', 'staircase.c', 'summary.c', 'survey.c')
