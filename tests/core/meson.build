future_module = shared_module('saccade-future', 'future_module.c',
  include_directories: public_include)
foreach name : ['context', 'options']
  program = executable('test_' + name, 'test_@0@.c'.format(name),
    c_args: '-DFUTURE_MODULE="@0@"'.format(future_module.full_path()),
    dependencies: test_dep)
  test(name, program, suite: 'core', depends: future_module)
endforeach
