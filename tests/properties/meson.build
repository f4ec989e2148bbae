test_properties = executable('test_properties',
  'filter.c', 'resizer.c', 'saving.c', 'selector.c', 'test_properties.c',
  include_directories: '../train',
  link_with: runs,
  dependencies: tdfn_support_dep)
test('properties', test_properties, timeout: 300)
