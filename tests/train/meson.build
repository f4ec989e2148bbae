runs = static_library('runs', 'runs.c', 'smt_runs.c', dependencies: tdfn_support_dep)
training_on_any_backend = {}
foreach name : ['classes', 'learning', 'resuming', 'loops', 'smt_runs', 'smt_reference', 'smt_memory']
  program = executable('test_' + name, 'test_@0@.c'.format(name),
    link_with: runs,
    dependencies: tdfn_support_dep)
  test(name, program, timeout: 300, suite: ['train'] + (name == 'learning' ? ['lengthy'] : []))
  if name in ['smt_reference', 'smt_memory']
    training_on_any_backend += {name: program}
  endif
endforeach

disk_calls = []
foreach name : ['access', 'close', 'flock', 'fsync', 'mkdir', 'open64', 'rename', 'unlink',
                'unlinkat', 'write']
  disk_calls += '-Wl,--wrap=' + name
endforeach
test('saving',
  executable('test_saving', 'test_saving.c', 'faulty_disk.c',
    link_with: runs,
    link_args: disk_calls,
    dependencies: tdfn_support_dep),
  suite: 'train',
  timeout: 300)
