# A symbol that is bound at its first call would be bound inside a region, hence `-z now`.
import('pkgconfig').generate(libperfroi,
  name: 'libperfroi',
  filebase: 'libperfroi',
  description: 'The marks of perfroi.h as a library, for languages other than C and C++',
  libraries: '-Wl,-z,now',
  variables: 'fortran_source=${includedir}/perfroi.f90',
)

# A compiled module suits only the compiler that made it, so programs compile this file themselves.
install_headers('fortran/perfroi.f90')

python = import('python').find_installation('python3', required: false)
python_dep = dependency('python3', version: '>=3.10', required: false)
if python.found() and python_dep.found()
  subdir('python/perfroi')
else
  message('The Python module is not built: it needs the headers of Python 3.10 or later')
endif
