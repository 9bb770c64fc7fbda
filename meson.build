project('perfroi', 'c',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['warning_level=2', 'buildtype=debugoptimized'],
)

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPERFROI_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

perfroi_dep = declare_dependency(include_directories: include_directories('target', 'protocol'))
meson.override_dependency('perfroi', perfroi_dep)

# A subproject is wanted for its header, which needs no library.
programs = get_option('programs').disable_auto_if(meson.is_subproject()).allowed()
if programs
  min_version = {'gcc': '16', 'clang': '22'}.get(cc.get_id(), '')
  if min_version == '' or cc.version().version_compare('<' + min_version)
    error(('perfroi needs GCC 16 or clang 22, or later, and the compiler is @0@ @1@. Configure a ' +
      'new build directory with CC=clang-22 (Debian\'s package clang-22), or with ' +
      '-Dprograms=disabled for the header alone.').format(cc.get_id(), cc.version()))
  endif
  # Not c_std: meson 1.0 does not know gnu23, and a parent project's c_std would override it.
  add_project_arguments('--std=gnu23', language: 'c')
  # Debian's Valgrind and dwz stop at clang's DWARF 5, and `sim callgrind` may run these programs.
  add_project_arguments(cc.get_supported_arguments('-fdebug-default-version=4'), language: 'c')

  subdir('data')
  subdir('controller')
  subdir('workloads')

  linkage = get_option('prefer_static') ? ['-static'] : []
  perfroi = executable('perfroi', 'controller/main.c',
    dependencies: controller_dep, link_args: linkage, install: true)
  workload = executable('perfroi-workload', workload_sources,
    dependencies: workload_deps, link_args: linkage, install: true)
  meson.override_find_program('perfroi', perfroi)

  libperfroi = both_libraries('perfroi', 'target/bindings/library.c', dependencies: perfroi_dep,
    version: meson.project_version(), link_args: '-Wl,-z,now', install: true)
  subdir('target/bindings')
endif

if not meson.is_subproject()
  subdir('packaging')
  if programs and not get_option('prefer_static')
    subdir('tests/unit')
  endif
endif
