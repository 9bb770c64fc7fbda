controller_sources += files(
  'bare_metal.c', 'boundaries.c', 'calls.c', 'dumps.c', 'gem5.c', 'import.c', 'lines.c', 'naming.c',
  'sde.c', 'series.c', 'sniper.c', 'xiangshan.c', 'zsim.c',
)

zlib = dependency('zlib', required: get_option('zlib'))
if zlib.found()
  controller_deps += declare_dependency(dependencies: zlib, compile_args: '-DHAVE_ZLIB')
endif
