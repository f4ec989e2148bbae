foreach name : ['learning', 'resuming']
  program = executable('test_' + name, 'test_@0@.c'.format(name), 'runs.c',
    dependencies: tdfn_support_dep)
  test(name, program, suite: 'train', timeout: 300)
endforeach
