test('formats',
  executable('test_formats', 'test_formats.c',
    include_directories: '../train',
    link_with: runs,
    dependencies: tdfn_support_dep),
  timeout: 120)
