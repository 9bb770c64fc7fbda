controller_sources += files(
  'chart_data.c', 'chart_pairs.c', 'chart_result.c', 'charts.c', 'comparison_table.c',
  'correlation.c', 'csv.c', 'figures.c', 'folded.c', 'formats.c', 'grid.c', 'grid_markup.c',
  'grid_text.c', 'hot_spots.c', 'page.c', 'pair_output.c', 'perf_comments.c', 'perf_stat.c',
  'rows.c', 'spread.c', 'table.c', 'trace.c', 'view.c',
)

vega = ['/usr/share/javascript/vega', '/usr/share/doc/libjs-vega/copyright']
charts = get_option('charts').require(fs.exists(vega[1]),
  error_message: 'charts need the package libjs-vega').allowed()
if charts
  embedded_files += custom_target(
    output: 'vega.js', command: [files('web/bundle-vega'), vega], capture: true)
  embedded_files += files(
    'web/axes.js', 'web/elements.js', 'web/figures.js', 'web/library.js', 'web/page.css',
    'web/page.html', 'web/page.js', 'web/pairs.js', 'web/plots.js', 'web/regions.js',
    'web/result.js', 'web/svg.js', 'web/tables.js', 'web/text.js', 'web/node_version.js',
  )
endif
