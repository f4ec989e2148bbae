test('examples', find_program('test_examples.py'),
  env: {'EXAMPLES': meson.project_build_root() / 'examples', 'HAVE_CPP': have_cpp.to_string()},
  depends: examples + (have_cpp ? [batch_example] : []))

test('counting-backend',
  executable('test_counting_backend', 'test_counting_backend.c', dependencies: test_dep),
  env: {'COUNTING_BACKEND': counting_backend.full_path()},
  depends: counting_backend,
  suite: 'backend')
