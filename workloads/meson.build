workload_sources = files(
  'bandwidth.c',
  'chase.c',
  'copy.c',
  'copy_kernels.c',
  'instructions.c',
  'latency.c',
  'linux.c',
  'main.c',
  'matmul.c',
  'options.c',
  'page_walk.c',
  'same_set.c',
  'vector.c',
  # Plumbing that needs only libc; the workloads know nothing else of the controller.
  '../controller/base/error.c',
  '../controller/base/memory.c',
  '../controller/base/option.c',
  '../controller/base/size.c',
  '../controller/base/text.c',
)
workload_deps = [
  perfroi_dep,
  dependency('threads'),
  declare_dependency(include_directories: include_directories('../controller')),
]
