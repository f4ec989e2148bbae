project('user', 'c', default_options: ['buildtype=debug', 'b_lto=true'])

foreach name, static : {'shared': false, 'static': true}
  executable(name, 'classify.c',
    dependencies: dependency('saccade', static: static, fallback: 'libsaccade'))
endforeach
