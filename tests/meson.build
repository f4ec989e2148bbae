test_support = static_library('test-support',
  files('support/numbers.c', 'support/saliency_reference.c', 'support/support.c'),
  c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: [saccade_internal_dep, check_dep])
test_dep = declare_dependency(
  include_directories: 'support',
  link_with: test_support,
  dependencies: [saccade_internal_dep, check_dep])

subdir('core')
subdir('backend')
subdir('cpu')
subdir('saliency')
subdir('smt')
subdir('tdfn')
subdir('isa')
subdir('train')
subdir('properties')
subdir('soak')
subdir('formats')
subdir('cuda')
subdir('gpu')
subdir('bench')
subdir('image')
subdir('dataset')
subdir('locale')
subdir('checkpoint')
subdir('fuzz')
subdir('faults')
subdir('cpp')
subdir('examples')
subdir('abi')
subdir('install')
if get_option('command')
  subdir('command')
  subdir('ranks')
  subdir('python')
endif
