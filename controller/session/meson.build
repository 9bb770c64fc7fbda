controller_sources += files(
  'attach.c', 'block.c', 'calibration.c', 'child.c', 'clients.c', 'collect.c', 'escapes.c',
  'exec_request.c', 'gate.c', 'gate_regions.c', 'handshake.c', 'launch.c', 'logs.c', 'message.c',
  'nesting.c', 'options.c', 'pulse.c', 'runtime.c', 'server.c', 'session.c', 'settings.c',
  'spans.c', 'spare.c', 'subject.c', 'supervisor.c', 'ticks.c', 'tracing.c', 'unfold.c', 'vigil.c',
  'watch.c',
)
controller_sources += files('../../protocol/perfroi_verbs.c')
