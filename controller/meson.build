controller_sources = []
controller_deps = [
  perfroi_dep,
  cc.find_library('m'),
  dependency('jansson'),
  dependency('libevent_core'),
  dependency('libxxhash').partial_dependency(compile_args: true),
]

subdir('base')
subdir('events')
subdir('counting')
subdir('session')
subdir('experiment')
subdir('results')
subdir('analysis')
subdir('simulators')
subdir('report')
subdir('compare')
subdir('probe')
subdir('doctor')
subdir('daemon')
subdir('stat')
subdir('sampling')
subdir('commands')

controller_sources += custom_target(output: 'embedded_files.c', input: embedded_files,
  command: [files('../tools/embed'), '@INPUT@'], capture: true)

controller_includes = include_directories('.')
controller_dep = declare_dependency(
  link_whole: static_library('controller', controller_sources,
    include_directories: controller_includes, dependencies: controller_deps),
  include_directories: controller_includes,
  dependencies: controller_deps,
)
