test('option-docs', executable('test_option_docs', 'test_option_docs.c', dependencies: test_dep))
test('headers', find_program('test_headers.py'), suite: 'headers', timeout: 120)
test('abi', find_program('test_abi.py'),
  env: {'SHARED_LIBRARY': saccade_shared.full_path(), 'STATIC_LIBRARY': saccade_static.full_path()},
  depends: [saccade_shared, saccade_static],
  timeout: 120)
