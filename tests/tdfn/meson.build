program = executable('test_gradients', 'test_gradients.c', dependencies: rig_dep)
foreach isa : instruction_sets.keys()
  test('gradients ' + isa, program, suite: ['tdfn', 'lengthy'], timeout: 300,
    env: {'SACCADE_TEST_OPTIONS': 'isa=@0@ threads=1'.format(isa)})
endforeach

tdfn_support_dep = declare_dependency(
  include_directories: '.',
  link_with: static_library('tdfn-support', 'tdfn_support.c', dependencies: test_dep),
  dependencies: test_dep)
foreach name : ['reference', 'looking', 'loading']
  program = executable('test_' + name, 'test_@0@.c'.format(name), dependencies: tdfn_support_dep)
  test(name, program, suite: 'tdfn', timeout: 300)
endforeach
