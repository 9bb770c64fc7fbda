embedded_files = files(
  'builtin.metrics',
  'cpus.events',
  'sets/bandwidth.set',
  'sets/branch.set',
  'sets/cache.set',
  'sets/energy.set',
  'sets/flops.set',
  'sets/tlb.set',
  'sets/topdown.set',
)
