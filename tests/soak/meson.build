test_soak = executable('test_soak', 'errands.c', 'test_soak.c',
  include_directories: ['../smt', '../train'],
  link_with: [runs, test_models],
  dependencies: tdfn_support_dep)
test('soak', test_soak, suite: 'soak', timeout: 600)
