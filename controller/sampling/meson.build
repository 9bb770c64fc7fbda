controller_sources += files(
  'collector.c', 'debug_link.c', 'functions.c', 'image.c', 'options.c', 'places.c', 'profiles.c',
  'record.c', 'ring.c', 'sampler.c', 'sampling.c', 'spaces.c', 'symbols.c', 'table.c', 'unwind.c',
)
controller_deps += dependency('threads')

# Loaded on demand, as libpfm is. C++ names are demangled by libstdc++.
libdw = dependency('libdw', required: get_option('libdw'))
if libdw.found() and get_option('prefer_static')
  controller_deps += [libdw, cc.find_library('bz2', static: true),
    cc.find_library('stdc++', static: true),
    declare_dependency(compile_args: ['-DHAVE_LIBDW', '-DLIBRARIES_LINKED'])]
elif libdw.found()
  controller_deps += [libdw.partial_dependency(compile_args: true), dependency('dl'),
    declare_dependency(compile_args: '-DHAVE_LIBDW')]
endif
