plugin_directory = get_option('prefix') / get_option('libdir') / 'perfroi'
shared_module('perfroi-qemu',
  'plugin.c', 'translate.c', 'marks.c', 'caches.c',
  '../guest.c', '../journal/journal.c', '../journal/nesting.c',
  '../journal/store.c', '../journal/tasks.c',
  name_prefix: '',
  include_directories: include_directories('../..'),
  dependencies: [perfroi_dep, dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true,
  install_dir: get_option('libdir') / 'perfroi',
)

# Where perfroi looks for it: in the build, in a prefix that has been moved, and as configured.
controller_deps += declare_dependency(dependencies: dependency('threads'), compile_args: [
  '-DPERFROI_PLUGIN_BUILT="controller/simulators/plugin"',
  '-DPERFROI_PLUGIN_FROM_BINDIR="@0@"'.format('..' / get_option('libdir') / 'perfroi'),
  '-DPERFROI_PLUGIN_INSTALLED="@0@"'.format(plugin_directory),
])
