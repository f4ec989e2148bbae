if have_cpp
  test('cpp', executable('test_cpp', 'test_cpp.cpp',
    include_directories: cpp_include,
    dependencies: test_dep,
    override_options: ['cpp_std=c++17']))
endif
